/* ACPI's System Resource Affinity Table: the NUMA node of each CPU and of each range of memory. */
#pragma once

#include "lib/math/base.h"

enum { SRAT_NODES_MAX = 256 };

struct srat_entry {
    bool is_memory;
    unsigned node;
    uint32_t apic_id;    /* Of a CPU. */
    uint64_t start, end; /* Of memory. */
};

/* As in Linux, proximity domains get node numbers in order of appearance, first those of CPUs. */
struct srat_reader {
    const uint8_t *table;
    size_t length, offset;
    bool reads_memory;
    unsigned node_count;
    uint32_t domains[SRAT_NODES_MAX];
};

/* `table` may be nullptr. */
struct srat_reader srat_create_reader(const void *table, size_t length);

/* Reads the next enabled entry: all CPUs, then all memory. Stops at an entry whose length is invalid. */
bool srat_read_entry(struct srat_reader *reader, struct srat_entry *entry);
