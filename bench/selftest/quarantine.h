/* Applies check results to struct pmu, so that later commands exclude the counters, events and features that failed. */
#pragma once

#include "bench/selftest/check.h"
#include "pmu/events/evlist.h"

/* The results of one check. A check that runs once has its result at index 0. */
struct check_result_set {
    const struct selftest_check *check;
    struct check_result by_counter[COUNTER_INDEX_COUNT];
};

uint64_t get_counters_with_status(const struct check_result_set *result_set, enum check_status status);

enum { NAME_LIST_SIZE = 200 };

/* Appends `name` to a space-separated list unless it is present. */
void name_list_add(char list[NAME_LIST_SIZE], const char *name);

struct selftest_state {
    uint64_t exact_counters, inexact_counters; /* Counters that passed, and that failed, an exact check. */
    bool user_rdpmc_failed;
    char passed_events[NAME_LIST_SIZE], failed_events[NAME_LIST_SIZE], failed_features[NAME_LIST_SIZE];
};

/* `evlist` holds the check's event, if it has one. */
void selftest_apply_results(struct selftest_state *state, struct pmu *pmu, const struct check_result_set *result_set,
                            const struct evlist *evlist);

/* After the last check. */
void selftest_finalize_state(const struct selftest_state *state, struct pmu *pmu);

void selftest_disable_event(struct pmu *pmu, uint64_t config);
