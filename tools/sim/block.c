#include "tools/sim/block.h"

#include "tools/sim/support.h"

#include <string.h>

struct sim_block *sim_block_create(const struct sim_instruction *instructions, unsigned count)
{
    uint32_t sums[SIGNAL_COUNT] = {};
    uint64_t signals = 0;
    for (const struct sim_instruction *instruction = instructions; instruction < instructions + count; instruction++) {
        sums[SIGNAL_CYCLE] += instruction->stall;
        for (unsigned i = 0; i < instruction->term_count; i++) {
            sums[instruction->terms[i].signal] += instruction->terms[i].count;
            signals |= FLAG(instruction->terms[i].signal);
        }
    }

    struct sim_block *block = sim_realloc(nullptr, sizeof *block + count * sizeof *instructions +
                                                       (size_t)__builtin_popcountll(signals) * sizeof *block->totals);
    *block = (struct sim_block){ .count = count, .totals = (struct sim_total *)(block->instructions + count) };
    memcpy(block->instructions, instructions, count * sizeof *instructions);
    for (unsigned i = 0; i < count; i++) {
        block->instructions[i].offset = (uint16_t)block->size;
        block->size += instructions[i].length;
    }
    FOR_EACH_FLAG (signal, signals)
        block->totals[block->total_count++] = (struct sim_total){ signal, sums[signal] };
    return block;
}
