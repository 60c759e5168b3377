/* The parts of the console that need no firmware: completion, paging and the status line. */
#include <stdlib.h>
#include <string.h>

#include "bench/commands/completion.h"
#include "lib/log/pager.h"
#include "lib/log/status_line.h"
#include "lib/text/string_utils.h"
#include "tests/support/cpus.h"
#include "tests/support/unit.h"

/* `expected` is the candidates, each followed by a space. */
static void assert_candidates(const char *line, const char *expected)
{
    struct test_cpu skylake = test_cpu_create_intel(SIGNATURE_SKYLAKE, 4);
    struct completion completion = find_completions(line, &(struct core){ .cpu = skylake.cpu, .pmu = skylake.pmu });
    char names[1024] = "";
    for (size_t i = 0; i < completion.count; i++)
        string_append_format(names, sizeof names, "%s ", completion.names[i]);
    free_completions(&completion);
    assert_string_equal(names, expected);
}

static void test_complete_commands_and_operands(void **)
{
    assert_candidates("  SE", "selftest serial ");
    assert_candidates("rep", ""); /* `report` runs only on Linux. */
    assert_candidates("help sel", "selftest ");
    assert_candidates("list ", "events kernels ");
    assert_candidates("list kernels imul_la", "imul_latency ");
    assert_candidates("run add_latency qui", "quick ");
    assert_candidates("run reorder_b", "reorder_buffer ");
    assert_candidates("serial com", "com1 com2 com3 com4 ");
    assert_candidates("selftest no-cr", "no-creep ");
    assert_candidates("unknown imul", "");
}

static void test_complete_options_and_values(void **)
{
    assert_candidates("serial auto --ba", "baud ");
    assert_candidates("run --bau", "");
    assert_candidates("run --window ga", "gate ");
    assert_candidates("run --window=ga", "gate ");
    assert_candidates("run --name imul", "");
    assert_candidates("run --verbose imul_la", "imul_latency ");
    assert_candidates("run --asm 'nop; imul_la", "");
    assert_candidates("run -e cycles,{instruc", "instructions ");
    assert_candidates("run --events=uops_issued.an", "UOPS_ISSUED.ANY ");
}

static void test_common_length_ends_where_candidates_differ(void **)
{
    struct completion completion = find_completions("serial c", nullptr);
    assert_int_equal(completion.common_length, strlen("com"));
    free_completions(&completion);
}

static char output[64];
static size_t output_line_count;

static void capture_line(enum display_style, const char *line)
{
    string_append_format(output, sizeof output, "%.1s", line);
    output_line_count++;
}

/* Each character of `lines` is a line; '!' is a failure. */
static struct pager create_pager(const char *lines)
{
    struct pager pager = { .write_line = capture_line, .page_size = 3, .is_collecting = true };
    output[0] = '\0';
    output_line_count = 0;
    for (; *lines; lines++)
        pager_add_line(&pager, *lines == '!' ? DISPLAY_BAD : DISPLAY_PLAIN, (char[]){ *lines, '\0' });
    return pager;
}

static void test_pager_shows_each_line_once(void **)
{
    struct pager pager = create_pager("abcdefg");
    pager_end_input(&pager);
    assert_string_equal(output, "abc");
    pager_show_next_page(&pager);
    assert_string_equal(output, "abcdef");
    pager_show_next_page(&pager);
    pager_show_next_page(&pager);
    assert_string_equal(output, "abcdefg");
    pager_free_lines(&pager);
}

static void test_pager_streams_after_failure_and_rewinds(void **)
{
    struct pager pager = create_pager("abcd!e");
    assert_string_equal(output, "abcd!e");
    pager_end_input(&pager);
    pager_show_next_page(&pager);
    assert_string_equal(output, "abcd!eabc");
    pager_free_lines(&pager);
}

static void test_pager_loses_no_line_beyond_size_limit(void **)
{
    struct pager pager = create_pager("");
    char line[KIB] = "";
    memset(line, 'x', sizeof line - 1);
    for (size_t i = 0; i < 2 * PAGER_SIZE_MAX / KIB; i++)
        pager_add_line(&pager, DISPLAY_PLAIN, line);
    assert_int_equal(output_line_count, 2 * PAGER_SIZE_MAX / KIB);
    assert_null(pager.lines);
}

static void test_status_line_keeps_bar_of_same_kernel(void **)
{
    struct status_line status = {};
    struct record record;
    init_record(&record, "progress");
    record_add_count(&record, "done", 1);
    record_add_count(&record, "total", 4);
    record_add_string(&record, "next", "sort");
    assert_true(status_line_update(&status, &record));
    init_record(&record, "start");
    record_add_string(&record, "kernel", "sort");
    assert_true(status_line_update(&status, &record));
    assert_string_equal(status.text, "running sort [#####...............] 25%");

    init_record(&record, "start");
    record_add_string(&record, "kernel", "\x1b[2J PB1:x PB: PB");
    assert_true(status_line_update(&status, &record));
    assert_string_equal(status.text, "running ?[2J Pb1:x PB: PB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_complete_commands_and_operands),
        cmocka_unit_test(test_complete_options_and_values),
        cmocka_unit_test(test_common_length_ends_where_candidates_differ),
        cmocka_unit_test(test_pager_shows_each_line_once),
        cmocka_unit_test(test_pager_streams_after_failure_and_rewinds),
        cmocka_unit_test(test_pager_loses_no_line_beyond_size_limit),
        cmocka_unit_test(test_status_line_keeps_bar_of_same_kernel),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
