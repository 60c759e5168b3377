/* Plan parsing and execution, and the scan for the `serial` line. */
#include "tests/support/unit.h"

#include <stdlib.h>
#include <string.h>

#include "bench/cli/command.h"
#include "bench/cli/plan.h"
#include "bench/cli/serial_config.h"
#include "lib/text/utf16.h"
#include "tools/pmuboot/backends/host/io.h"

/* The records that a plan logged, such as "note:2:hello|end|". */
static char logged_records[1024];

static bool execute_say(struct session *session, const struct invocation *invocation, struct error *)
{
    log_note(&session->log, "%.20s", invocation->operands[0]);
    return true;
}

COMMAND(say_command, .name = "say", .operands = "WORD", .operand_count_min = 1, .operand_count_max = 1,
        .run = execute_say);

static void capture_record(void *, const struct record *record, const char *, size_t)
{
    string_append_format(logged_records, sizeof logged_records, "%s", record->type);
    if (record_get_value(record, "line"))
        string_append_format(logged_records, sizeof logged_records, ":%s", record_get_value(record, "line"));
    if (record_get_value(record, "message"))
        string_append_format(logged_records, sizeof logged_records, ":%s", record_get_value(record, "message"));
    string_append_format(logged_records, sizeof logged_records, "|");
}

static const char *run_plan(void (*runner)(struct session *, const char *, size_t), const void *plan, size_t size)
{
    logged_records[0] = '\0';
    host_set_record_sink((struct host_record_sink){ .emit = capture_record });
    runner(&(struct session){}, plan, size);
    return logged_records;
}

static void assert_records_match(const char *pattern, const char *records)
{
    if (!string_matches_glob(pattern, records))
        fail_msg("expected records '%s', actual '%s'", pattern, records);
}

#define RUN(plan) run_plan(plan_run, (plan), sizeof(plan) - 1)

static void test_encodings_and_line_endings_are_equivalent(void **)
{
    const char *expected = "note:1:a|note:4:b|end|";
    assert_string_equal(RUN("say a\n\n# c\nsay b\n"), expected);
    assert_string_equal(RUN("\xef\xbb\xbfSAY\ta\r\n \t\r\n# d\xc3\xa9j\xe0 l'a\r\n\tSay b # it's"), expected);
    assert_string_equal(RUN("say a\r\r#\rsay b"), expected);

    static const uint16_t wide[] = u"\ufeffsay a\r\n\r\n# \u00e9 \U0001f600\r\nsay b";
    size_t size = sizeof wide - sizeof *wide;
    assert_string_equal(run_plan(plan_run, wide, size), expected);
    uint16_t swapped[ARRAY_LENGTH(wide)];
    for (size_t i = 0; i < ARRAY_LENGTH(wide); i++)
        swapped[i] = __builtin_bswap16(wide[i]);
    assert_string_equal(run_plan(plan_run, swapped, size), expected);
    assert_records_match("error:*UTF-16*|end|", run_plan(plan_run, wide + 1, size - 2));
    assert_records_match("error:*odd length*|end|", run_plan(plan_run, wide, size - 1));
}

static void test_plan_continues_after_an_invalid_line(void **)
{
    assert_records_match("error:1:*'sya'*|error:2:*quote*|error:3:*NUL*|error:4:*Linux*|note:5:z|end|",
                         RUN("sya a\nsay 'a\nsay \0\nimage -o x\nsay z"));
    assert_string_equal(RUN(""), "note:the plan has no commands|end|");
    assert_string_equal(RUN("say a\nPowerOff\nsay b"), "note:1:a|end|");
}

static void test_size_limits_are_exact(void **)
{
    char *plan = memset(malloc(PLAN_SIZE_MAX + 1), '\n', PLAN_SIZE_MAX + 1);
    assert_string_equal(run_plan(plan_run, plan, PLAN_SIZE_MAX), "note:the plan has no commands|end|");
    assert_records_match("error:*1 MiB|end|", run_plan(plan_run, plan, PLAN_SIZE_MAX + 1));
    *stpcpy(memset(plan, ' ', PLAN_LINE_MAX), "say a") = ' ';
    assert_string_equal(run_plan(plan_run, plan, PLAN_SIZE_MAX), "note:1:a|end|");
    plan[PLAN_LINE_MAX] = ' ';
    assert_records_match("error:1:*64 KiB|end|", run_plan(plan_run, plan, PLAN_SIZE_MAX));
    free(plan);
}

static void test_prompt_line_has_no_line_number(void **)
{
    assert_string_equal(run_plan(plan_run_prompt_line, "say a", 5), "note:a|end|");
    assert_string_equal(run_plan(plan_run_prompt_line, " # a", 4), "");
}

static struct serial_plan_scan scan_plan(const char *plan, bool restricted)
{
    return serial_scan_plan(plan, strlen(plan), restricted);
}

static void test_scan_finds_the_first_valid_serial_line(void **)
{
    struct serial_plan_scan scan = scan_plan("say a\nserial com9\nSerial COM2 --baud 9600\nserial off", true);
    assert_true(scan.found);
    assert_true(scan.has_other_commands);
    assert_int_equal(scan.config.kind, SERIAL_COM);
    assert_int_equal(scan.config.address, 1);
    assert_int_equal(scan.config.baud, 9600);
    assert_int_equal(scan.config.clock, 0);
    scan = scan_plan("serial mmio32:0xfe032000\nnonsense", false);
    assert_true(scan.found);
    assert_false(scan.has_other_commands);
    assert_int_equal(scan.config.kind, SERIAL_MEMORY);
    assert_int_equal(scan.config.stride, 4);
    assert_int_equal(scan.config.address, 0xfe032000);
    assert_int_equal(scan.config.baud, 0);
    assert_false(
        scan_plan("serial io:0x10000\nserial io:760x\nserial io:0x2f9\nserial firmware --baud 9600", false).found);
}

static void test_secure_boot_rejects_port_addresses(void **)
{
    assert_true(scan_plan("serial io:0x2f8", false).found);
    assert_false(scan_plan("serial io:0x2f8\nserial mmio:0x1000", true).found);
}

static void test_convert_utf16_round_trip(void **)
{
    static const uint16_t wide[] = u"a\u00e9\u20ac\U0001f600";
    static const char narrow[] = "a\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80";
    char *string = convert_utf16_to_utf8(wide, utf16_get_length(wide), false, &(size_t){});
    assert_string_equal(string, narrow);
    free(string);
    uint16_t *units = convert_utf8_to_utf16(narrow);
    assert_memory_equal(units, wide, sizeof wide);
    free(units);
    /* An overlong slash, a lone continuation byte, Latin-1, and a truncated sequence. */
    units = convert_utf8_to_utf16("\xc0\xaf\x80\xe9z\xf0");
    assert_memory_equal(units, u"\ufffd\ufffd\ufffdz\ufffd", 6 * sizeof *units);
    free(units);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_encodings_and_line_endings_are_equivalent),
        cmocka_unit_test(test_plan_continues_after_an_invalid_line),
        cmocka_unit_test(test_size_limits_are_exact),
        cmocka_unit_test(test_prompt_line_has_no_line_number),
        cmocka_unit_test(test_scan_finds_the_first_valid_serial_line),
        cmocka_unit_test(test_secure_boot_rejects_port_addresses),
        cmocka_unit_test(test_convert_utf16_round_trip),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
