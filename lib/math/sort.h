/* In-place Shell sort with the interface of qsort. It is not stable, and is inline so that `compare` is inlined too. */
#pragma once

#include "lib/math/base.h"

[[gnu::always_inline]] static inline void swap_elements(char *a, char *b, size_t size)
{
    uint64_t word;
    for (; size >= sizeof word; size -= sizeof word, a += sizeof word, b += sizeof word) {
        __builtin_memcpy(&word, a, sizeof word);
        __builtin_memcpy(a, b, sizeof word);
        __builtin_memcpy(b, &word, sizeof word);
    }
    while (size--) {
        char byte = *a;
        *a++ = *b;
        *b++ = byte;
    }
}

[[gnu::always_inline]] static inline void sort_array(void *array, size_t count, size_t size,
                                                     int (*compare)(const void *, const void *))
{
    char *base = array;
    for (size_t gap = count; gap > 1;) {
        gap = gap < 5 ? 1 : gap * 5 / 11;
        for (size_t i = gap; i < count; i++)
            for (size_t j = i; j >= gap && compare(base + (j - gap) * size, base + j * size) > 0; j -= gap)
                swap_elements(base + (j - gap) * size, base + j * size, size);
    }
}
