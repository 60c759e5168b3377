/* The simulator includes nothing from the rest of the project, so that one mistake cannot pass on both sides. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array)   (sizeof(array) / sizeof *(array))
#define FLAG(bit)         (1ULL << (bit))
#define SPAN(top, bottom) ((2ULL << (top)) - FLAG(bottom))

/* Extracts bits top:bottom of `value`. */
#define SLICE(value, top, bottom) ((unsigned)(((value) & SPAN(top, bottom)) >> (bottom)))

/* Iterates `index` over the set bits of `mask`, which is evaluated once, lowest first. `break` does not leave it. */
#define FOR_EACH_FLAG(index, mask)                                                                                     \
    for (uint64_t index##_mask = (mask); index##_mask; index##_mask &= index##_mask - 1)                               \
        for (unsigned index = (unsigned)__builtin_ctzll(index##_mask), once = 1; once; once = 0)
