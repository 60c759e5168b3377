/* A QEMU translation block. Only its last instruction can be a branch. */
#pragma once

#include "tools/sim/decode.h"

struct sim_block {
    struct sim_block *next; /* in the plugin's list of allocated blocks */
    unsigned count, size;
    unsigned total_count;
    struct sim_total {
        uint32_t signal, count;
    } *totals; /* of all its instructions' terms and stalls */
    struct sim_instruction instructions[];
};

/* The caller frees the block with free(). */
struct sim_block *sim_block_create(const struct sim_instruction *instructions, unsigned count);
