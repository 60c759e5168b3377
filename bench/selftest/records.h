/* The self-test's records. */
#pragma once

#include "bench/selftest/core_group.h"
#include "bench/selftest/known_failures.h"

struct selftest_log {
    struct log *log;
    struct known_failures *known_failures;
    bool verbose;
    unsigned unselected_count; /* Checks that did not run. */
};

/* Logs the current check: one record named after it for each group of cores that agree, or with `verbose` one for each
 * core and counter, named NAME/COUNTER. No name depends on the verdict, so that a CI system can follow a check from run
 * to run. */
void selftest_log_check(const struct selftest_log *log, const struct tested_core_list *list);

/* Logs a failed check for each known failure that did not occur. */
void selftest_log_unexpected_passes(struct log *log, const struct known_failures *failures);

/* Logs one verdict for each group of cores that agree. */
void selftest_log_verdicts(const struct selftest_log *log, const struct tested_core_list *list);
