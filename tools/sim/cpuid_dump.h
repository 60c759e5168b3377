/* The CPUID leaves of the simulated CPU, from the output of `cpuid -r` or from a built-in PMU model. */
#pragma once

#include "tools/sim/bits.h"

#include <stdio.h>

struct sim_leaf {
    uint32_t eax, ebx, ecx, edx;
};

struct sim_dump_row {
    uint32_t leaf, subleaf;
    struct sim_leaf value;
};

struct sim_dump_cpu {
    uint32_t number; /* the n of "CPU n:" */
    size_t row_count;
    struct sim_dump_row *rows;
};

struct sim_dump {
    size_t cpu_count;
    struct sim_dump_cpu *cpus;
};

/* Both take a zeroed `dump`, which needs sim_dump_free() even after a failure. */
bool sim_dump_read(struct sim_dump *dump, FILE *file, const char *name, char *message);
bool sim_dump_load_pmu_model(struct sim_dump *dump, const char *name, char *message);
void sim_dump_free(struct sim_dump *dump);

void sim_dump_add_cpu(struct sim_dump *dump, uint32_t number);
/* Adds `row` to the last CPU. If a leaf has two rows, the first is used. */
void sim_dump_add_row(struct sim_dump *dump, struct sim_dump_row row);

/* All zero for a leaf that is not listed. */
struct sim_leaf sim_dump_get_leaf(const struct sim_dump_cpu *cpu, uint32_t leaf, uint32_t subleaf);
