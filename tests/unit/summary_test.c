/* The summary's verdict, its lines, and their limits. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/unit.h"

#include "lib/log/record_line.h"
#include "lib/log/summary.h"
#include "lib/math/crc32.h"

#define MACHINE "machine cpu=\"Core i7\" pmu=hardware log=pmuboot-0007.log"
#define PASSED  "check name=cycles verdict=pass cpu=0"
#define END     "end errors=0 failed=0 commands=2"

static struct summary summary;
static struct summary_lines lines;

/* Takes a record as it is written in the log, without its frame. */
PRINTF_LIKE(1) static void add_record(const char *format, ...)
{
    char line[RECORD_LINE_SIZE] = "PB1:abcdef:1 ";
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line + strlen(line), RECORD_STORAGE_SIZE, format, arguments);
    va_end(arguments);
    size_t length = strlen(line);
    (void)snprintf(line + length, sizeof line - length, " *%08x", compute_crc32(line, length));
    struct record record;
    assert_int_equal(record_decode_line(line, strlen(line), &record, &(struct record_id){}, &length),
                     RECORD_LINE_VALID);
    summary_add_record(&summary, &record);
}

static int start_summary(void **)
{
    memset(&summary, 0, sizeof summary);
    add_record(MACHINE);
    return 0;
}

/* Returns the 79-column summary as one string, with each run of spaces and line ends as one space. */
static const char *format_summary(void)
{
    static char text[SUMMARY_ROWS_MAX * (SUMMARY_WIDTH_MAX + 1) + 1];
    summary_format_lines(&summary, 79, &lines);
    char *out = text;
    for (size_t i = 0; i < lines.count; i++) {
        *out++ = ' ';
        for (const char *character = lines.lines[i].text; *character; character++)
            if (*character != ' ' || out[-1] != ' ')
                *out++ = *character;
    }
    *out = '\0';
    return text;
}

static void check_text(const char *part, bool is_expected)
{
    if ((strstr(format_summary(), part) != nullptr) != is_expected)
        fail_msg("expected: %s'%s'\nactual: %s", is_expected ? "" : "no ", part, format_summary());
}
#define assert_shows(part) check_text(part, true)
#define assert_omits(part) check_text(part, false)

static void test_pass_names_cpu_totals_and_log(void **)
{
    add_record(PASSED " cpu_list=0-63");
    add_record("verdict trust=full");
    add_record(END);
    assert_shows("CPU Core i7 PASS 64 checks passed Log pmuboot-0007.log");
    assert_int_equal(lines.lines[2].severity, SUMMARY_PASS);
    assert_true(summary_is_due(&summary));
}

static void test_error_gap_and_missing_end_fail(void **)
{
    static const char *const cases[][3] = {
        { "error line=4 message=\"no such kernel\"", END, "FAIL 1 error, 1 check passed Failed line 4 no such kernel" },
        { "gap first=3 last=4 message=lost", END, "FAIL the log has gaps" },
        { PASSED, "gap first=9 message=incomplete", "FAIL the plan did not finish" },
        { PASSED, PASSED, "FAIL the plan did not finish" },
        { PASSED, "end errors=0 failed=2", "FAIL 2 checks failed" },
        { "check name=x verdict=unheard", END, "FAIL 1 check failed" },
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        start_summary(nullptr);
        add_record(PASSED);
        add_record("%s", cases[i][0]);
        add_record("%s", cases[i][1]);
        assert_shows(cases[i][2]);
        assert_int_equal(summary_get_verdict(&summary), SUMMARY_FAIL);
    }
}

static void test_plan_that_tests_nothing_does_not_pass(void **)
{
    add_record("check name=edge verdict=skip message=\"needs ring 0\"");
    add_record(END);
    assert_shows("NO RESULT The plan checked nothing");
    assert_shows("the counters (no selftest finished in this plan); edge (needs ring 0)");
    assert_omits("PASS");
}

static void test_failures_are_grouped_by_cause(void **)
{
    add_record("check name=a verdict=fail cpu=2 message=\"a/general0: Too high. Update\"");
    add_record(
        "check name=c verdict=fail expected=1 seen=0 failed_counters=fixed0 cpu=0 cpu_list=0-1 message=\"c: Stuck\"");
    add_record("check name=b verdict=fail cpu=2 message=\"b/fixed1: Too high. Update\"");
    add_record(END);
    assert_shows("FAIL 4 checks failed Failed a, b on CPU 2 Too high. Update Failed c on CPU 0-1 (fixed0: expected 1, "
                 "seen 0) Stuck");
}

static void test_known_failure_and_subset_are_named(void **)
{
    add_record("check name=edge verdict=fail known=true");
    add_record("verdict trust=partial unselected=42");
    add_record(END);
    assert_shows("PASS 1 known failure Trust partial: only");
    assert_shows("Known fail edge Not tested the checks that selftest did not select");
}

static void test_figures_are_those_that_were_measured(void **)
{
    add_record("plan default=true");
    add_record("result kernel=add_latency event=cycles value=1.4 stable=false cpu=0 mhz=800");
    add_record("result kernel=imul_latency event=cycles value=2.9996 stable=true cpu=0 mhz=3245");
    add_record("result kernel=div_latency event=instructions value=1 cpu=0");
    add_record("result kernel=load_latency event=cycles value=5 cpu=1");
    add_record("conclusion study=s name=l1_size value=49152 unit=bytes");
    add_record("conclusion study=s name=l2_size value=1310720 unit=bytes");
    add_record("conclusion study=s name=l3_size unit=bytes cpuid=33554432 message=\"no clear step\"");
    add_record("conclusion study=s name=l2_latency value=12.04 unit=ticks ns=3.7");
    add_record("conclusion study=s name=memory_latency value=456 unit=cycles ns=140.4");
    add_record("conclusion study=s name=issue_width value=5.9973 unit=instructions/cycle");
    add_record("conclusion study=s name=reorder_buffer value=256 unit=entries");
    add_record("conclusion study=s name=mispredict_penalty value=16.758 unit=cycles");
    add_record(END);
    assert_shows("l3_size (no clear step) Frequency core 3245 MHz Latency add 1.4 (unstable), imul 3 cycles "
                 "Caches L1 48 KiB, L2 1.3 MiB Loads L2 12 ticks, memory 140 ns "
                 "Pipeline width 6, reorder buffer 256, mispredict 16.8 cycles Log");
}

static void test_user_plan_shows_its_first_results(void **)
{
    add_record("result kernel=imul_latency event=cycles value=9 unit=cycles stable=false");
    for (int i = 1; i <= SUMMARY_RESULTS_MAX; i++)
        add_record("result kernel=k%d region=r event=loads value=%d", i, i);
    add_record(END);
    assert_shows("PASS 6 measurements (1 unstable)");
    assert_shows("Results imul_latency cycles: 9 cycles (unstable) k1@r loads: 1");
    assert_shows("k4@r loads: 4 and 1 more");
    assert_omits("Latency");
}

static void test_results_match_the_table(void **)
{
    add_record("result kernel=a event=cycles value=12 per_operation=1 uncertainty=0 cpu=0 node=0");
    add_record("result kernel=b range=r event=flops value=2 cpu=2 node=0 remote=true errata=X1");
    add_record("result kernel=c event=loads value=0.45 uncertainty=2");
    add_record("result kernel=d event=loads value=1 unverified=true drift=true sibling=busy");
    assert_shows("a cycles: 1 cycles/instruction b");
    assert_shows("b@r flops: 2 (errata X1, cpu 2, node 0, remote)");
    assert_shows("c loads: ~0");
    assert_shows("d loads: 1 (unverified, drift, sibling busy)");
}

static void test_figures_have_one_core_node_and_plan_line(void **)
{
    add_record("result kernel=add_latency event=cycles value=7 unroll=8 cpu=0 node=0 line=1");
    add_record("result kernel=load_latency event=cycles value=310 cpu=0 node=0 line=2");
    add_record("result kernel=imul_latency event=cycles value=3 unroll=8 drift=true sibling=busy cpu=0 node=0 line=2");
    add_record("conclusion study=s name=l1_size value=49152 unit=bytes cpu=0 core_type=p node=0 line=2");
    add_record("conclusion study=s name=l2_size value=1048576 unit=bytes cpu=1 core_type=p node=0");
    add_record("conclusion study=s name=l2_size value=1048576 unit=bytes core_type=e node=0");
    add_record("conclusion study=s name=l3_size value=1048576 unit=bytes cpu=0 core_type=p node=1");
    add_record("result kernel=div_latency event=cycles value=9 unroll=8 cpu=0 node=0 line=3");
    assert_shows("Latency imul 3 (drifting, busy sibling) cycles Caches");
    assert_shows("Caches L1 48 KiB Results");
}

static void test_estimated_cycles_of_a_study_are_marked(void **)
{
    add_record("conclusion study=s name=l1_latency value=5.2 unit=cycles event=cycles-estimated");
    assert_shows("Cycles estimated from time, not counted Loads L1 5.2 cycles");
}

static void test_lowest_trust_is_shown_with_pass(void **)
{
    add_record("check name=alive verdict=fail known=true");
    add_record("verdict trust=none cpu=0");
    add_record("verdict trust=full cpu=1");
    add_record(END);
    assert_shows("PASS 1 known failure Trust none: no counter");
}

static void test_simulation_and_lost_machine_are_stated(void **)
{
    add_record("machine cpu=Sim pmu=simulated");
    add_record("result kernel=k event=cycles value=1 mhz=2445");
    assert_shows("SIMULATED");
    assert_shows("simulated: they describe no real CPU Frequency");
    add_record("gap first=1 last=1 pmu=unknown");
    assert_shows("CPU unknown PMU The kind of PMU is unknown");
}

static void test_each_plan_starts_afresh(void **)
{
    add_record("plan default=true");
    add_record("error message=x");
    assert_false(summary_is_due(&summary));
    add_record(END);
    assert_true(summary_hides_detail(&summary));
    add_record(PASSED);
    assert_false(summary_hides_detail(&summary));
    add_record("end commands=1");
    assert_false(summary_is_due(&summary));
    assert_shows("CPU Core i7 PASS");
}

static void test_old_log_has_its_commands_estimated(void **)
{
    add_record("result kernel=a value=1 line=1");
    add_record("result kernel=b value=1 line=1");
    add_record("end results=2");
    assert_false(summary_is_due(&summary));
    add_record("info topic=cpu");
    add_record("result kernel=a value=1 line=2");
    add_record("end results=1");
    assert_true(summary_is_due(&summary));
}

static void test_notes_and_an_incomplete_log_are_shown(void **)
{
    add_record("note message=\"no plan could be read\"");
    add_record("note message=\"the log is not being saved: the volume is full\"");
    assert_shows("Note no plan could be read Log incomplete: the volume is full");
    summary_set_log_name(&summary, "none: the volume is read-only");
    add_record("note message=\"the log is not being saved: the volume is read-only\"");
    assert_shows("Log none: the volume is read-only");
}

static void test_causes_beyond_the_screen_keep_their_names(void **)
{
    for (int i = 0; i < 18; i++)
        add_record("check name=check%d-with-a-long-name verdict=fail message=\"cause %d %0150d\"", i, i, 0);
    add_record(END);
    assert_shows("Also failed");
    for (int i = 0; i < 18; i++) {
        char name[24];
        (void)snprintf(name, sizeof name, " check%d-", i);
        assert_shows(name);
    }
}

static void test_random_records_fit_the_screen(void **)
{
    static const char *const heads[] = {
        "check verdict=fail", "check verdict=skip",        "check verdict=fail known=true", "error", "skip", "note",
        "result value=2",     "conclusion value=9 study=s"
    };
    unsigned seed = 14;
    for (int i = 0; i < 1000; i++) {
        if (i % 100 == 0)
            start_summary(nullptr);
        int length = rand_r(&seed) % 500;
        add_record("%s name=n%0*d kernel=\"\\x1b[2J%d\" message=\"%0*d \\x0a%d\"",
                   heads[rand_r(&seed) % ARRAY_LENGTH(heads)], length / 2, i, i, length, 0, rand_r(&seed) % 12);
        size_t width = SUMMARY_WIDTH_MIN + rand_r(&seed) % (SUMMARY_WIDTH_MAX - SUMMARY_WIDTH_MIN + 1);
        summary_format_lines(&summary, width, &lines);
        assert_true(lines.count <= SUMMARY_ROWS_MAX);
        assert_string_equal(lines.lines[(lines.count - 1) % SUMMARY_ROWS_MAX].text, "Log         pmuboot-0007.log");
        for (size_t row = 0; row < lines.count; row++) {
            assert_true(strlen(lines.lines[row].text) <= width);
            assert_null(strpbrk(lines.lines[row].text, "\x1b\n"));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(test_pass_names_cpu_totals_and_log, start_summary),
        cmocka_unit_test_setup(test_error_gap_and_missing_end_fail, start_summary),
        cmocka_unit_test_setup(test_plan_that_tests_nothing_does_not_pass, start_summary),
        cmocka_unit_test_setup(test_failures_are_grouped_by_cause, start_summary),
        cmocka_unit_test_setup(test_known_failure_and_subset_are_named, start_summary),
        cmocka_unit_test_setup(test_figures_are_those_that_were_measured, start_summary),
        cmocka_unit_test_setup(test_user_plan_shows_its_first_results, start_summary),
        cmocka_unit_test_setup(test_results_match_the_table, start_summary),
        cmocka_unit_test_setup(test_figures_have_one_core_node_and_plan_line, start_summary),
        cmocka_unit_test_setup(test_estimated_cycles_of_a_study_are_marked, start_summary),
        cmocka_unit_test_setup(test_lowest_trust_is_shown_with_pass, start_summary),
        cmocka_unit_test_setup(test_simulation_and_lost_machine_are_stated, start_summary),
        cmocka_unit_test_setup(test_each_plan_starts_afresh, start_summary),
        cmocka_unit_test_setup(test_old_log_has_its_commands_estimated, start_summary),
        cmocka_unit_test_setup(test_notes_and_an_incomplete_log_are_shown, start_summary),
        cmocka_unit_test_setup(test_causes_beyond_the_screen_keep_their_names, start_summary),
        cmocka_unit_test_setup(test_random_records_fit_the_screen, start_summary),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
