#include "bench/selftest/records.h"

#include <inttypes.h>
#include <stdio.h>

#include "lib/text/string_utils.h"

static void add_value_range(struct record *record, const char *key, int64_t min, int64_t max, bool hexadecimal)
{
    char string[48] = "";
    string_append_format(string, sizeof string, hexadecimal ? "0x%" PRIx64 : "%" PRId64, min);
    if (max == INT64_MAX)
        string_append_format(string, sizeof string, " or more");
    else if (max != min)
        string_append_format(string, sizeof string, hexadecimal ? "..0x%" PRIx64 : "..%" PRId64, max);
    record_add_string(record, key, string);
}

static void add_name_list(struct record *record, const char *key, const char *list)
{
    record_add_string(record, key, *list ? list : nullptr);
}

static void add_counters(struct record *record, const char *key, uint64_t counters)
{
    char buffer[COUNTER_SET_STRING_SIZE];
    add_name_list(record, key, format_counter_set(counters, buffer));
}

static void init_check_record(struct record *record, const char *name, enum check_status status)
{
    init_record(record, "check");
    record_add_string(record, "name", name);
    record_add_string(record, "verdict", status == CHECK_PASSED ? "pass" : status == CHECK_FAILED ? "fail" : "skip");
}

/* Adds the fields "expected" and "seen", as ranges that span the results of `counters` on the cores of `group`. */
static void add_ranges(struct record *record, const struct tested_core *group, uint64_t counters)
{
    struct check_result span = {
        .expected_min = INT64_MAX, .expected_max = INT64_MIN, .actual = INT64_MAX, .unmeasured = true
    };
    int64_t actual_max = INT64_MIN;
    for (const struct tested_core *core = group; core; core = core->next_in_group) {
        FOR_EACH_BIT (counter, counters) {
            const struct check_result *result = &core->results.by_counter[counter];
            if (result->unmeasured)
                continue;
            span.unmeasured = false;
            span.expected_min = MIN(span.expected_min, result->expected_min);
            span.expected_max = MAX(span.expected_max, result->expected_max);
            span.actual = MIN(span.actual, result->actual);
            actual_max = MAX(actual_max, result->actual);
        }
    }
    if (span.unmeasured) {
        record_add_string(record, "expected", "no fault");
        record_add_string(record, "seen", "fault");
    } else {
        add_value_range(record, "expected", span.expected_min, span.expected_max, group->results.check->hexadecimal);
        add_value_range(record, "seen", span.actual, actual_max, group->results.check->hexadecimal);
    }
}

/* The field "known" is set only if --expect lists the failure for every counter in `failed`. The message describes the
 * first unlisted counter. */
static void add_failure(struct record *record, const struct selftest_log *log,
                        const struct check_result_set *result_set, uint64_t failed)
{
    const struct selftest_check *check = result_set->check;
    char name[CHECK_NAME_SIZE];
    uint64_t unlisted = 0;
    FOR_EACH_BIT (counter, failed)
        if (!known_failures_match(log->known_failures, format_check_name(check, counter, name)))
            unlisted |= BIT(counter);
    if (!unlisted)
        record_add_boolean(record, "known", true);
    unsigned first = find_first_bit(unlisted ? unlisted : failed);
    const char *detail = result_set->by_counter[first].detail;
    record_add_formatted(record, "message", detail ? "%s: %s (%s)" : "%s: %s", format_check_name(check, first, name),
                         check->failure_message, detail);
}

/* Logs one record for the results of `counters` on the cores of `group`. It is a failure if any of them failed. */
static void log_check_results(const struct selftest_log *log, struct tested_core *group, uint64_t counters,
                              const char *name)
{
    const struct check_result_set *result_set = &group->results;
    uint64_t passed = counters & get_counters_with_status(result_set, CHECK_PASSED);
    uint64_t failed = counters & get_counters_with_status(result_set, CHECK_FAILED);
    const struct check_result *first = &result_set->by_counter[find_first_bit(failed ? failed : counters)];
    struct record record;
    init_check_record(&record, name, first->status);
    if (first->status != CHECK_SKIPPED)
        add_ranges(&record, group, failed ? failed : passed);
    if (result_set->check->counters && !log->verbose) {
        add_counters(&record, "counters", passed);
        add_counters(&record, "failed_counters", failed);
    }
    record_add_group(&record, group);
    if (failed)
        add_failure(&record, log, result_set, failed);
    else
        record_add_string(&record, "message", first->detail);
    log_write(log->log, &record);
    bool is_known = record_get_value(&record, "known");
    for (struct tested_core *core = group; core; core = core->next_in_group) {
        core->has_failure |= failed != 0;
        core->passed_count += first->status == CHECK_PASSED;
        core->failed_count += failed && !is_known;
        core->skipped_count += first->status == CHECK_SKIPPED || is_known;
    }
}

static void log_group_check(const struct selftest_log *log, struct tested_core *group)
{
    const struct check_result_set *result_set = &group->results;
    uint64_t tested =
        get_counters_with_status(result_set, CHECK_PASSED) | get_counters_with_status(result_set, CHECK_FAILED);
    char name[CHECK_NAME_SIZE];
    if (!tested || !log->verbose)
        log_check_results(log, group, tested ? tested : get_counters_with_status(result_set, CHECK_SKIPPED),
                          result_set->check->name);
    FOR_EACH_BIT (counter, log->verbose ? tested : 0)
        log_check_results(log, group, BIT(counter), format_check_name(result_set->check, counter, name));
}

void selftest_log_check(const struct selftest_log *log, const struct tested_core_list *list)
{
    group_cores(list, log->verbose ? nullptr : check_results_agree);
    for (size_t i = 0; i < list->count; i++)
        if (!list->cores[i].is_grouped)
            log_group_check(log, &list->cores[i]);
}

void selftest_log_unexpected_passes(struct log *log, const struct known_failures *failures)
{
    for (const struct known_failure *item = failures->items; item < failures->items + failures->count; item++) {
        if (item->matched)
            continue;
        char name[2 * CHECK_NAME_SIZE];
        struct record record;
        (void)snprintf(name, sizeof name, "known-failure/%s", item->pattern);
        init_check_record(&record, name, CHECK_FAILED);
        record_add_string(&record, "expected", "a failure");
        record_add_string(&record, "seen", "none");
        record_add_formatted(&record, "message",
                             "This known failure no longer occurs: remove line %u of the --expect file", item->line);
        log_write(log, &record);
    }
}

static void add_events(struct record *record, const struct selftest_state *state, bool any_counter)
{
    char trusted[NAME_LIST_SIZE] = "", unchecked[NAME_LIST_SIZE] = "";
    for (const struct selftest_check *check = get_next_check(nullptr); check; check = get_next_check(check)) {
        if (!check->event || string_find_token(state->failed_events, check->event) >= 0)
            continue;
        name_list_add(string_find_token(state->passed_events, check->event) < 0 ? unchecked : trusted, check->event);
    }
    if (any_counter) {
        add_name_list(record, "events", trusted);
        add_name_list(record, "unchecked_events", unchecked);
    }
    add_name_list(record, "failed_events", state->failed_events);
}

static void add_verdict_details(struct record *record, const struct tested_core *core)
{
    const struct pmu *pmu = &core->core->pmu;
    add_counters(record, "counters", pmu->state.usable);
    add_counters(record, "failed_counters", pmu->caps.enumerated & ~pmu->state.reserved & ~pmu->state.usable);
    add_counters(record, "reserved_counters", pmu->state.reserved);
    add_events(record, &core->state, pmu->state.usable);
    add_name_list(record, "failed_features", core->state.failed_features);
    record_add_count(record, "passed", core->passed_count);
    record_add_count(record, "failed", core->failed_count);
    record_add_count(record, "skipped", core->skipped_count);
}

static bool verdicts_agree(const struct tested_core *a, const struct tested_core *b)
{
    struct record first, second;
    init_record(&first, "verdict");
    init_record(&second, "verdict");
    add_verdict_details(&first, a);
    add_verdict_details(&second, b);
    for (size_t i = 0; i < first.field_count; i++)
        if (strcmp(first.fields[i].value, record_get_or_default(&second, first.fields[i].key, "")) != 0)
            return false;
    return first.field_count == second.field_count && a->has_failure == b->has_failure;
}

static void log_group_verdict(const struct selftest_log *log, const struct tested_core *group)
{
    bool has_counters = group->core->pmu.state.usable, is_subset = log->unselected_count;
    struct record record;
    init_record(&record, "verdict");
    record_add_group(&record, group);
    record_add_string(&record, "trust", !has_counters ? "none" : group->has_failure || is_subset ? "partial" : "full");
    add_verdict_details(&record, group);
    if (is_subset)
        record_add_count(&record, "unselected", log->unselected_count);
    record_add_string(&record, "message",
                      !has_counters ? "No counter can be trusted; tsc still works"
                      : is_subset   ? "Only the selected checks ran: 'selftest' alone gives a complete verdict"
                      : group->has_failure
                          ? "Only the counters and events listed can be trusted; later commands exclude the rest"
                          : "These counters and events can be trusted");
    log_write(log->log, &record);
}

void selftest_log_verdicts(const struct selftest_log *log, const struct tested_core_list *list)
{
    group_cores(list, log->verbose ? nullptr : verdicts_agree);
    for (size_t i = 0; i < list->count; i++)
        if (!list->cores[i].is_grouped)
            log_group_verdict(log, &list->cores[i]);
}
