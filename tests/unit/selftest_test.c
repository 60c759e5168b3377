/* The self-test's verdicts: what check results disable, known failures, and the trust level. */
#include <stdio.h>

#include "tests/support/unit.h"

#include <string.h>

#include "bench/selftest/records.h"
#include "pmu/cpu/pmu_registers.h"
#include "tools/pmuboot/backends/host/io.h"

#define GENERAL  BITS(3, 0)
#define FIXED    BITS(34, 32)
#define COUNTERS (GENERAL | FIXED)
enum { EVENT_CONFIG = 0xc4 };

static struct core core;
static struct tested_core tested;
static const struct tested_core_list core_list = { 1, &tested };
static struct log record_log;
static struct known_failures known_failures;
static struct selftest_log selftest_log;

/* The fields of the last record, copied because a record lives only during the call of the sink. */
static const char *const field_names[] = { "name",   "verdict",  "known",         "message",        "trust",
                                           "events", "counters", "failed_events", "failed_counters" };
static char field_values[ARRAY_LENGTH(field_names)][512];
static unsigned record_count;

static void capture_record(void *, const struct record *record, const char *, size_t)
{
    record_count++;
    for (size_t i = 0; i < ARRAY_LENGTH(field_names); i++) {
        const char *value = record_get_value(record, field_names[i]);
        (void)snprintf(field_values[i], sizeof field_values[i], "%s", value ? value : "(absent)");
    }
}

static const char *get_field(const char *name)
{
    size_t index = 0;
    while (strcmp(field_names[index], name) != 0)
        index++;
    return field_values[index];
}

static int reset_state(void **)
{
    core = (struct core){ .pmu = { .caps = { .enumerated = COUNTERS, .config_bits = UINT64_MAX },
                                   .state.usable = COUNTERS } };
    tested = (struct tested_core){ .core = &core };
    record_log = (struct log){};
    known_failures_free(&known_failures);
    selftest_log = (struct selftest_log){ .log = &record_log, .known_failures = &known_failures };
    record_count = 0;
    host_set_record_sink((struct host_record_sink){ .emit = capture_record });
    return 0;
}

static struct check_result_set create_results(const char *check_name, uint64_t passed, uint64_t failed)
{
    struct check_result_set results = { .check = get_next_check(nullptr) };
    while (strcmp(results.check->name, check_name) != 0) {
        results.check = get_next_check(results.check);
        assert_non_null(results.check);
    }
    FOR_EACH_BIT (counter, passed | failed)
        results.by_counter[counter] = check_is_equal(0, failed >> counter & 1);
    return results;
}

static void submit_results(struct check_result_set results)
{
    struct evlist evlist = { .event_count = 1, .events = &(struct hw_event){ .config = EVENT_CONFIG } };
    selftest_apply_results(&tested.state, &core.pmu, &results, &evlist);
    tested.results = results;
    selftest_log_check(&selftest_log, &core_list);
}

/* The check passes on every counter that is not in `failed`. */
static void submit_check(const char *check_name, uint64_t failed)
{
    submit_results(create_results(check_name, COUNTERS & ~failed, failed));
}

static void finish_selftest(void)
{
    selftest_finalize_state(&tested.state, &core.pmu);
    selftest_log_verdicts(&selftest_log, &core_list);
}

static void parse_known_failures(const char *lines)
{
    assert_true(known_failures_parse(&known_failures, lines, strlen(lines), &(struct error){}));
}

static void test_passing_checks_give_full_trust(void **)
{
    submit_check("not-stuck", 0);
    submit_check("exact-branches", 0);
    finish_selftest();
    assert_int_equal(core.pmu.state.usable, COUNTERS);
    assert_string_equal(get_field("trust"), "full");
    assert_string_equal(get_field("counters"), "general0-3 fixed0-2");
    assert_string_equal(get_field("failed_counters"), "(absent)");
    assert_string_equal(get_field("events"), "branches");
}

static void test_failed_counter_is_disabled(void **)
{
    submit_check("not-stuck", BIT(1));
    assert_string_equal(get_field("verdict"), "fail");
    finish_selftest();
    assert_int_equal(core.pmu.state.usable, COUNTERS & ~BIT(1));
    assert_int_equal(core.pmu.selftest.disabled, BIT(1));
    assert_string_equal(get_field("trust"), "partial");
    assert_string_equal(get_field("counters"), "general0 general2-3 fixed0-2");
    assert_string_equal(get_field("failed_counters"), "general1");
}

static void test_aliased_counters_are_disabled(void **)
{
    struct check_result_set results = create_results("write-isolation", COUNTERS & ~BIT(0), BIT(0));
    results.by_counter[0].aliased_counters = BIT(2);
    submit_results(results);
    assert_int_equal(core.pmu.selftest.disabled, BIT(0) | BIT(2));
}

static void test_event_failure_on_one_counter_disables_the_counter(void **)
{
    submit_check("exact-branches", BIT(3));
    assert_int_equal(core.pmu.selftest.disabled, BIT(3));
    assert_int_equal(core.pmu.selftest.disabled_event_count, 0);
}

static void test_event_failure_on_all_general_counters_disables_the_event(void **)
{
    submit_check("exact-instructions", 0);
    submit_results(create_results("exact-branches", 0, GENERAL));
    finish_selftest();
    assert_int_equal(core.pmu.state.usable, COUNTERS);
    assert_int_equal(core.pmu.selftest.disabled_event_count, 1);
    assert_int_equal(core.pmu.selftest.disabled_events[0], EVENT_CONFIG);
    assert_string_equal(get_field("trust"), "partial");
    assert_string_equal(get_field("events"), "instructions");
    assert_string_equal(get_field("failed_events"), "branches");
}

static void test_full_event_list_disables_the_general_counters(void **)
{
    size_t capacity = ARRAY_LENGTH(core.pmu.selftest.disabled_events);
    for (uint64_t config = 0; config < capacity; config++)
        selftest_disable_event(&core.pmu, config);
    selftest_disable_event(&core.pmu, 0); /* A duplicate needs no entry. */
    assert_int_equal(core.pmu.state.usable, COUNTERS);
    selftest_disable_event(&core.pmu, capacity);
    assert_int_equal(core.pmu.state.usable, FIXED);
}

static void test_counters_without_an_exact_pass_are_disabled(void **)
{
    submit_check("exact-instructions", GENERAL);
    assert_int_equal(core.pmu.state.usable, COUNTERS);
    finish_selftest();
    assert_int_equal(core.pmu.state.usable, FIXED);
}

static void test_no_exact_pass_gives_no_trust(void **)
{
    submit_results(create_results("exact-instructions", 0, GENERAL));
    submit_check("cycles", 0);
    finish_selftest();
    assert_int_equal(core.pmu.state.usable, 0);
    assert_string_equal(get_field("trust"), "none");
    assert_string_equal(get_field("events"), "(absent)");
}

static void test_feature_failures_disable_only_the_feature(void **)
{
    submit_check("global-gate", BIT(0));
    assert_true(core.pmu.selftest.global_ctrl_disabled);
    assert_false(core.pmu.selftest.global_status_disabled);
    submit_check("overflow-status-sets", BIT(0));
    assert_true(core.pmu.selftest.global_status_disabled);
    assert_false(tested.state.user_rdpmc_failed);
    submit_check("rdpmc-pce-allows", BIT(0));
    assert_true(tested.state.user_rdpmc_failed);
    submit_check("edge", BIT(0));
    assert_int_equal(core.pmu.caps.config_bits, ~EVTSEL_EDGE);
    assert_int_equal(core.pmu.state.usable, COUNTERS);
    assert_string_equal(tested.state.failed_features, "global-gate overflow-status-sets rdpmc-pce-allows edge");
}

static void test_failure_on_a_disabled_counter_keeps_the_global_control(void **)
{
    submit_check("no-creep", BIT(2));
    submit_check("global-gate", BIT(2));
    assert_false(core.pmu.selftest.global_ctrl_disabled);
}

static void test_known_failure_still_disables_the_counter(void **)
{
    parse_known_failures("# comment\nnot-*\n");
    submit_check("not-stuck", BIT(1));
    assert_string_equal(get_field("known"), "true");
    assert_int_equal(record_log.failed_count, 0);
    finish_selftest();
    assert_string_equal(get_field("trust"), "partial");
    assert_string_equal(get_field("failed_counters"), "general1");
}

static void test_known_failure_must_cover_every_failed_counter(void **)
{
    parse_known_failures("not-stuck/general1");
    submit_check("not-stuck", BIT(1) | BIT(2));
    assert_string_equal(get_field("known"), "(absent)");
    assert_memory_equal(get_field("message"), "not-stuck/general2: ", strlen("not-stuck/general2: "));
    assert_int_equal(record_log.failed_count, 1);
}

static void test_unexpected_pass_is_a_failure(void **)
{
    parse_known_failures("not-stuck\nno-creep/fixed0");
    submit_check("not-stuck", BIT(1));
    submit_check("no-creep", 0);
    selftest_log_unexpected_passes(&record_log, &known_failures);
    assert_int_equal(record_count, 3);
    assert_string_equal(get_field("name"), "known-failure/no-creep/fixed0");
    assert_string_equal(get_field("verdict"), "fail");
}

static void test_unknown_check_name_is_rejected(void **)
{
    static const char lines[] = "not-stuck\nenable-bit/fixed0";
    struct error error;
    assert_false(known_failures_parse(&known_failures, lines, strlen(lines), &error));
    assert_string_equal(error.message, "line 2: 'enable-bit/fixed0' names no check");
}

static void test_verbose_logs_each_counter(void **)
{
    selftest_log.verbose = true;
    submit_check("not-stuck", 0);
    assert_int_equal(record_count, count_set_bits(COUNTERS));
    assert_string_equal(get_field("name"), "not-stuck/fixed2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(test_passing_checks_give_full_trust, reset_state),
        cmocka_unit_test_setup(test_failed_counter_is_disabled, reset_state),
        cmocka_unit_test_setup(test_aliased_counters_are_disabled, reset_state),
        cmocka_unit_test_setup(test_event_failure_on_one_counter_disables_the_counter, reset_state),
        cmocka_unit_test_setup(test_event_failure_on_all_general_counters_disables_the_event, reset_state),
        cmocka_unit_test_setup(test_full_event_list_disables_the_general_counters, reset_state),
        cmocka_unit_test_setup(test_counters_without_an_exact_pass_are_disabled, reset_state),
        cmocka_unit_test_setup(test_no_exact_pass_gives_no_trust, reset_state),
        cmocka_unit_test_setup(test_feature_failures_disable_only_the_feature, reset_state),
        cmocka_unit_test_setup(test_failure_on_a_disabled_counter_keeps_the_global_control, reset_state),
        cmocka_unit_test_setup(test_known_failure_still_disables_the_counter, reset_state),
        cmocka_unit_test_setup(test_known_failure_must_cover_every_failed_counter, reset_state),
        cmocka_unit_test_setup(test_unexpected_pass_is_a_failure, reset_state),
        cmocka_unit_test_setup(test_unknown_check_name_is_rejected, reset_state),
        cmocka_unit_test_setup(test_verbose_logs_each_counter, reset_state),
    };
    return cmocka_run_group_tests(tests, nullptr, reset_state);
}
