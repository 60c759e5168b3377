/* PMU operations for checks, on an acquired core. They return no errors: the first is stored in `first_error` and fails
 * the check. The runner releases the counters after each check. */
#pragma once

#include "bench/engine/workspace.h"
#include "bench/selftest/check.h"
#include "bench/session/session.h"
#include "pmu/drivers/pmu_ops.h"
#include "pmu/events/evlist.h"

struct selftest_fixture {
    const struct session *session;
    struct core *core;
    struct workspace workspace;
    uint64_t working_counters; /* Counters that have not been found absent or stuck. */

    const struct selftest_check *check;
    const struct evlist *evlist; /* Its only metric is the check's event, if there is one. */
    const char *first_error;
    bool lacks_instructions; /* The workload raised #UD although CPUID enumerates its features. */
    struct pass pass;
    struct active_pass active_pass;
};

/* The default config counts instructions, or a fixed counter's own event, in every ring. */
struct counter_config fixture_get_default_config(const struct selftest_fixture *fixture, unsigned counter);
bool fixture_counts_instructions(const struct selftest_fixture *fixture, unsigned counter);

/* Returns a workload that increments `counter`, in its default config, by well over FIXTURE_INCREMENT_MIN. */
const struct selftest_workload *fixture_get_workload(unsigned counter);
enum { FIXTURE_INCREMENT_MIN = 2048 };

/* Programming releases the previous counters and starts the new ones from zero. */
void fixture_program_counter(struct selftest_fixture *fixture, struct counter_config config);
void fixture_program_defaults(struct selftest_fixture *fixture, uint64_t counters);
void fixture_release_counters(struct selftest_fixture *fixture);

uint64_t fixture_read_msr(struct selftest_fixture *fixture, uint32_t address);
void fixture_write_msr(struct selftest_fixture *fixture, uint32_t address, uint64_t value);

/* These access the MSRs of programmed counters. */
uint64_t fixture_read_counter(struct selftest_fixture *fixture, unsigned counter);
void fixture_write_counter(struct selftest_fixture *fixture, unsigned counter, uint64_t value);
void fixture_clear_control(struct selftest_fixture *fixture, unsigned counter, uint64_t bits);
void fixture_stop_counter(struct selftest_fixture *fixture, unsigned counter);

/* Whether a write can set all of the counter's bits. */
bool fixture_has_full_writes(const struct selftest_fixture *fixture, unsigned counter);

/* Runs fixture_get_workload(counter) once. */
void fixture_run_workload(struct selftest_fixture *fixture, unsigned counter);

/* The minimum of several samples, in the order of the programmed counters. */
struct workload_counts {
    int64_t total[PASS_COUNTERS_MAX];
    int64_t delta[PASS_COUNTERS_MAX]; /* Measured minus baseline. */
    int64_t delta_ticks;
};

struct workload_counts fixture_count_workload(struct selftest_fixture *fixture,
                                              const struct selftest_workload *workload, unsigned ring);

/* Reads the programmed counters by RDPMC in ring 3, with CR4.PCE = `allowed`. Returns CPU_OK or the vector. */
int fixture_try_user_rdpmc(struct selftest_fixture *fixture, bool allowed);

/* Compares a count of instructions or branches with its exact value, allowing for what a hypervisor adds. */
struct check_result check_retired_count(const struct selftest_fixture *fixture, int64_t expected, int64_t actual);

/* Allows a difference of COUNT_TOLERANCE if `tolerance_reason` is not nullptr, and otherwise none. */
struct check_result check_exact_count(int64_t expected, int64_t actual, const char *tolerance_reason);
