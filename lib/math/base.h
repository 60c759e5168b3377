/* Bit operations and arithmetic macros for every layer. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b)           ((a) < (b) ? (a) : (b))
#define MAX(a, b)           ((a) > (b) ? (a) : (b))

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

#define BIT(n)          (UINT64_C(1) << (n))
#define BITS(high, low) ((UINT64_MAX >> (63 - (high))) & (UINT64_MAX << (low)))

#define PRINTF_LIKE(format_index) [[gnu::format(printf, format_index, (format_index) + 1)]]

/* A bit field is identified by its mask, which must be contiguous. */
static inline uint64_t get_bit_field(uint64_t mask, uint64_t bits)
{
    return (bits & mask) >> __builtin_ctzll(mask);
}

static inline uint64_t make_bit_field(uint64_t mask, uint64_t value)
{
    return (value << __builtin_ctzll(mask)) & mask;
}

static inline uint64_t make_low_mask(unsigned count)
{
    return count >= 64 ? UINT64_MAX : BIT(count) - 1;
}

static inline unsigned count_set_bits(uint64_t bits)
{
    return (unsigned)__builtin_popcountll(bits);
}

/* `bits` must not be 0. */
static inline unsigned find_first_bit(uint64_t bits)
{
    return (unsigned)__builtin_ctzll(bits);
}

/* `alignment` must be a power of two. */
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

/* Steps Knuth's MMIX generator. Only the high bits of the result are random. */
#define ADVANCE_RANDOM(state) ((state) = (state) * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407))

/* Iterates `index` over the set bits of `bits`, lowest first. */
#define FOR_EACH_BIT(index, bits)                                                                                      \
    for (unsigned index = find_next_bit((bits), 0); (index) < 64; (index) = find_next_bit((bits), (index) + 1))

static inline unsigned find_next_bit(uint64_t bits, unsigned from)
{
    bits &= ~make_low_mask(from);
    return bits ? find_first_bit(bits) : 64;
}
