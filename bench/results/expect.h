/* --expect: a list such as "instructions=31,cycles=2.9..3.1", which turns results into checks. */
#pragma once

#include "bench/session/log.h"
#include "lib/text/error.h"

enum { EXPECTED_EVENT_SIZE = 256 };

struct expectation {
    char event[EXPECTED_EVENT_SIZE];
    const char *region; /* Of EVENT@REGION; not terminated. Its length is 0 for the whole kernel. */
    size_t region_length;
    const char *bounds; /* As given; not terminated. */
    size_t bounds_length;
    double min, max;
};

/* Reads one expectation and the comma after it. */
[[nodiscard]] bool expect_parse_next(const char **list, struct expectation *expectation, struct error *error);

[[nodiscard]] bool expect_validate_list(const char *list, struct error *error);

/* Logs a check for each expectation. `find` fails for an event that has no value. `operations` is the number of
 * instructions in one execution of a throughput kernel, and otherwise 0. */
void expect_check_results(struct log *log, const char *kernel, unsigned cpu, const char *list, uint64_t operations,
                          bool (*find)(const void *context, const char *event, double *value), const void *context);

/* Logs a failed check for each expectation if expect_count_checks still equals `check_count`. `list` may be nullptr. */
void expect_fail_unevaluated(struct log *log, uint64_t check_count, const char *kernel, unsigned cpu, const char *list);

static inline uint64_t expect_count_checks(const struct log *log)
{
    return log->passed_count + log->failed_count;
}

/* Copies the expectations of `region` (nullptr: the whole kernel) to `selected`, which must be as large as `list`. */
void expect_filter_by_region(const char *list, const char *region, char *selected);
