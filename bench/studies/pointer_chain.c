#include "bench/studies/pointer_chain.h"

/* A permutation of `bits`-bit numbers that maps 0 to 0. Computing the order, rather than shuffling in memory, lets the
 * stores that link a large chain overlap. */
static uint64_t permute_index(uint64_t index, unsigned bits)
{
    static const uint64_t odd_factors[] = { 0x9e3779b97f4a7c15, 0xbf58476d1ce4e5b9, 0x94d049bb133111eb };
    for (size_t i = 0; i < ARRAY_LENGTH(odd_factors); i++) {
        index = index * odd_factors[i] & make_low_mask(bits);
        index ^= index >> (bits + 1) / 2;
    }
    return index;
}

static void store_address(const struct memory_region *buffer, uint64_t offset, uint64_t target)
{
    *(uint64_t *)(buffer->bytes + offset) = buffer->address + target;
}

void build_pointer_chain(const struct memory_region *buffer, uint64_t count, uint64_t stride, enum chain_order order,
                         struct sweep_kernel *kernel)
{
    unsigned bits = 1;
    while (BIT(bits) < count)
        bits++;
    uint64_t previous = 0;
    for (uint64_t i = 1; i < BIT(bits); i++) {
        uint64_t node = order == CHAIN_SHUFFLED ? permute_index(i, bits) : i;
        if (node < count) {
            store_address(buffer, previous * stride, node * stride);
            previous = node;
        }
    }
    store_address(buffer, previous * stride, 0);
    store_address(buffer, sizeof(uint64_t), 0); /* CURSOR in pointer_chain.asm. */
    kernel->size = count;
    kernel->stride = stride;
}
