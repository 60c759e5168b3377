#include <float.h>

#include "bench/results/expect.h"
#include "tests/support/unit.h"

static void test_parse_or_reject_expectations(void **)
{
    struct error error;
    struct expectation expectation;
    const char *list = "cpu/event=0xc0,cmask=1/u=2.9..3.1, branches=-1..";
    assert_true(expect_parse_next(&list, &expectation, &error));
    assert_string_equal(expectation.event, "cpu/event=0xc0,cmask=1/u");
    assert_float_equal(expectation.min, 2.9, 0);
    assert_float_equal(expectation.max, 3.1, 0);
    assert_true(expect_parse_next(&list, &expectation, &error));
    assert_string_equal(list, "");
    assert_float_equal(expectation.min, -1, 0);
    assert_true(expectation.max > DBL_MAX);
    static const char *const invalid_lists[] = { "",          "cycles",    "cycles=",     "=3",
                                                 "cycles=..", "cycles=3x", "cycles=4..3", "a=1,,b=2" };
    for (size_t i = 0; i < ARRAY_LENGTH(invalid_lists); i++)
        assert_false(expect_validate_list(invalid_lists[i], &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_parse_or_reject_expectations),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
