/* One check of the self-test, as data. docs/selftest.md lists them. */
#pragma once

#include "bench/selftest/workloads.h"
#include "lib/formats/registry.h"
#include "pmu/cpu/pmu.h"

struct selftest_fixture;

enum check_status { CHECK_NOT_RUN, CHECK_SKIPPED, CHECK_PASSED, CHECK_FAILED };

/* The result of a check on one counter. */
struct check_result {
    enum check_status status;
    int64_t expected_min, expected_max, actual;
    bool unmeasured;           /* The check failed before it had a value to compare. */
    const char *detail;        /* The reason for a skip or a tolerance, or the error. */
    uint64_t aliased_counters; /* Other counters that a failure also disables. */
};

static inline struct check_result check_in_range(int64_t min, int64_t max, int64_t actual)
{
    bool within = actual >= min && actual <= max;
    return (struct check_result){
        .status = within ? CHECK_PASSED : CHECK_FAILED, .expected_min = min, .expected_max = max, .actual = actual
    };
}

static inline struct check_result check_is_equal(uint64_t expected, uint64_t actual)
{
    return check_in_range((int64_t)expected, (int64_t)expected, (int64_t)actual);
}

static inline struct check_result skip_check(const char *reason)
{
    return (struct check_result){ .status = CHECK_SKIPPED, .detail = reason };
}

/* Checks run in order of stage, and within a stage in order of source line. */
enum check_stage { STAGE_PRESENCE, STAGE_KNOWN_COUNTS, STAGE_WIDTH, STAGE_PROTECTION, STAGE_CONTROL, STAGE_OVERFLOW };

enum check_requirement { REQUIRES_RING_0 = 1, REQUIRES_GLOBAL_CTRL = 2, REQUIRES_USER_RDPMC = 4 };

/* What a failure of the check disables. */
enum failure_scope {
    DISABLE_COUNTER,
    DISABLE_COUNTER_AND_CHECKS, /* The counter, which later checks also skip. */
    DISABLE_EVENT,              /* The event, if it fails on every general counter; otherwise the counter. */
    DISABLE_MODIFIERS,
    DISABLE_GLOBAL_CTRL,
    DISABLE_GLOBAL_STATUS,
    DISABLE_USER_RDPMC,
    DISABLE_NOTHING,
};

#define ALL_COUNTERS       (GENERAL_COUNTERS | FIXED_COUNTERS)
#define HOST_KERNEL_ADVICE ". In a virtual machine, update the host's kernel"

struct selftest_check {
    const char *name;
    enum check_stage stage;
    unsigned line;

    uint64_t counters; /* The counters to check. With 0, the check runs once on any working counter. */
    unsigned requirements;
    const char *required_features; /* For has_cpu_features, or nullptr. */
    const char *event;             /* A generic event name, or nullptr. Limits `counters` to those that can count it. */

    /* Exactly one is set. It is called on the acquired core. */
    struct check_result (*run)(struct selftest_fixture *fixture, unsigned counter);
    void (*run_concurrent)(struct selftest_fixture *fixture, uint64_t counters,
                           struct check_result results[COUNTER_INDEX_COUNT]);
    bool retries_on_failure; /* An interrupt can disturb the check, so only a repeated failure is reported. */

    /* For `run`. */
    const struct selftest_workload *workload;
    double expected_min, expected_max; /* Per iteration; equal if the count is exact. */
    uint64_t parameter;

    bool hexadecimal;
    enum failure_scope disables;
    const char *failure_message; /* The symptom and the suggested fix. */
};

REGISTRY_DECLARE(checks, struct selftest_check);

#define CHECK(id, ...)                                                                                                 \
    static const struct selftest_check id##_check = { .line = __LINE__, __VA_ARGS__ };                                 \
    REGISTRY_ADD(checks, struct selftest_check, id##_check)

/* Returns the check after `check`, the first if `check` is nullptr, or nullptr after the last. */
const struct selftest_check *get_next_check(const struct selftest_check *check);

/* Writes CHECK/COUNTER, or CHECK for a check that runs once. Returns `name`. */
enum { CHECK_NAME_SIZE = 64 };
const char *format_check_name(const struct selftest_check *check, unsigned counter, char name[CHECK_NAME_SIZE]);
