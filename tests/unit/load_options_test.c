#include <stdlib.h>
#include <string.h>

#include "lib/formats/load_options.h"
#include "lib/text/utf16.h"
#include "tests/support/unit.h"

static void assert_plan(const uint16_t *options, bool has_program_name, const char *expected)
{
    for (size_t terminator = 0; terminator < 2; terminator++) {
        char *plan;
        assert_int_equal(
            parse_load_options(options, 2 * (utf16_get_length(options) + terminator), has_program_name, &plan),
            LOAD_OPTIONS_TEXT);
        assert_string_equal(plan, expected);
        free(plan);
    }
}

static void test_strip_program_name(void **)
{
    assert_plan(u"run add", false, "run add");
    assert_plan(u"FS0:\\EFI\\BOOT\\BOOTX64.EFI run add", false, "run add");
    assert_plan(u"\"fs0:\\my tools\\pmuboot.efi\"  run add", false, "run add");
    assert_plan(u"bench run add", true, "run add");
    assert_plan(u"\ufeffrun caf\u00e9", false, "run caf\xc3\xa9");
}

static void semicolons_outside_quotes_end_commands(void **)
{
    assert_plan(u"info;run --name 'a;b' ; poweroff", false, "info\nrun --name 'a;b' \n poweroff");
    assert_plan(u"x.efi \"info; poweroff\" ", true, "info\n poweroff");
}

#define CLASSIFY_OPTIONS(bytes) parse_load_options((bytes), sizeof(bytes) - 1, false, &(char *){ nullptr })

static void test_ignore_empty_and_binary_options(void **)
{
    assert_int_equal(parse_load_options(nullptr, 8, false, nullptr), LOAD_OPTIONS_NONE);
    assert_int_equal(CLASSIFY_OPTIONS(""), LOAD_OPTIONS_NONE);
    assert_int_equal(CLASSIFY_OPTIONS("\0\0\0\0"), LOAD_OPTIONS_NONE);
    assert_int_equal(CLASSIFY_OPTIONS(u"pmuboot.efi "), LOAD_OPTIONS_NONE);
    assert_int_equal(CLASSIFY_OPTIONS("FJ\0"), LOAD_OPTIONS_BINARY);
    assert_int_equal(CLASSIFY_OPTIONS("WINDOWS\0\1\0\0\0"), LOAD_OPTIONS_BINARY);
    assert_int_equal(CLASSIFY_OPTIONS("\1\0\0\0\x74\0p\0m\0u\0\0\0"),
                     LOAD_OPTIONS_BINARY); /* A whole EFI_LOAD_OPTION. */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_strip_program_name),
        cmocka_unit_test(semicolons_outside_quotes_end_commands),
        cmocka_unit_test(test_ignore_empty_and_binary_options),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
