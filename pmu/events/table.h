/* Access to the vendors' event tables. */
#pragma once

#include "pmu/events/table_format.h"

struct table_event {
    const char *name;
    const struct event_encoding *encoding;
};

/* nullptr for an unknown CPU. */
const struct event_table *event_table_find_for_cpu(const struct cpu_identity *cpu);

/* Returns nullptr past the last index. */
const struct event_table *get_event_table(size_t index);

/* A nullptr table is an empty one. */
static inline size_t event_table_get_size(const struct event_table *table)
{
    return table ? table->row_count : 0;
}

struct table_event event_table_get_event(const struct event_table *table, size_t index);

/* nullptr if not found. */
const struct event_encoding *event_table_find_encoding(const struct event_table *table, const char *name);

/* Returns nullptr for index 0. */
const char *event_table_get_errata(unsigned index);
