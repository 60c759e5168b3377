/* A `check` or `verdict` record that several cores share. Its `cpu_list`, such as "0-3,8", names them, and its `cpu` is
 * the first. */
#pragma once

#include "lib/log/record.h"

enum { SHARED_RECORD_CPU_LIMIT = 8192 };

/* Iterates over a `cpu_list`. Set `cursor` and leave the rest zero. */
struct cpu_list_iterator {
    const char *cursor;
    uint64_t cpu, range_end;
};

/* Advances iterator->cpu. Stops at the end, and at a range that is malformed, not ascending, or not below
 * SHARED_RECORD_CPU_LIMIT. */
bool cpu_list_read_next(struct cpu_list_iterator *iterator);

/* The number of cores that `record` stands for: 1 if it has no valid `cpu_list`. */
size_t record_count_cpus(const struct record *record);

/* Builds the record of one core of `shared`. `copy` points into `shared`. */
void record_copy_for_cpu(struct record *copy, const struct record *shared, uint64_t cpu);
