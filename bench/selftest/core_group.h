/* The self-test's state of each core, and the groups of cores that share a record. */
#pragma once

#include "bench/selftest/quarantine.h"
#include "bench/session/session.h"

struct tested_core {
    struct core *core;
    struct pmu unrestricted_pmu; /* The PMU with nothing disabled, for event lookup. */
    uint64_t working_counters;
    struct selftest_state state;
    struct check_result_set results; /* Of the current check. */
    uint64_t passed_count, failed_count, skipped_count;
    bool has_failure; /* Known failures included. */

    bool is_grouped;
    struct tested_core *next_in_group;
};

/* `cores` are in ascending order. */
struct tested_core_list {
    size_t count;
    struct tested_core *cores;
};

/* Partitions `list` into groups that are linked by `next_in_group`. The first core of each has `is_grouped` false. A
 * group also ends before its `cpu_list` would be truncated. With no `cores_agree`, each core is its own group. */
void group_cores(const struct tested_core_list *list,
                 bool (*cores_agree)(const struct tested_core *a, const struct tested_core *b));

/* Whether the current check has the same outcome on every counter. The counts may differ. */
bool check_results_agree(const struct tested_core *a, const struct tested_core *b);

/* Adds `cpu`, and `cpu_list` if the group has several cores. */
void record_add_group(struct record *record, const struct tested_core *first);
