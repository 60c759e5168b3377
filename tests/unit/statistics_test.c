#include <stdlib.h>
#include <string.h>

#include "lib/math/sort.h"
#include "lib/math/statistics.h"
#include "tests/support/cpus.h"
#include "tests/support/unit.h"

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void test_order_statistics_match_qsort(void **)
{
    uint64_t seed = 1;
    for (unsigned iteration = 0; iteration < 2000; iteration++) {
        double values[300], sorted[300];
        size_t count = 1 + test_random_generate_below(&seed, ARRAY_LENGTH(values));
        for (size_t i = 0; i < count; i++)
            sorted[i] = values[i] = (double)test_random_generate_below(&seed, 1 + iteration) - 50;
        qsort(sorted, count, sizeof *sorted, compare_doubles);
        struct order_statistics summary = compute_order_statistics(values, count);
        assert_memory_equal(values, sorted, count * sizeof *values);
        assert_float_equal(summary.minimum, sorted[0], 0);
        assert_float_equal(summary.maximum, sorted[count - 1], 0);
        assert_float_equal(summary.median, sorted[count / 2], 0);
        assert_float_equal(summary.spread, sorted[count - 1 - count / 4] - sorted[count / 4], 0);
        double low = sorted[count / 5], high = sorted[count - 1 - count / 5];
        assert_float_equal(summary.trimmed_mean, (low + high) / 2, (high - low) / 2);
    }
}

static void test_outliers_do_not_affect_median_or_spread(void **)
{
    double values[] = { 31, 1e9, 31, 31, 0, 31, 31, 31, 31, 31 };
    struct order_statistics summary = compute_order_statistics(values, ARRAY_LENGTH(values));
    assert_float_equal(summary.median, 31, 0);
    assert_float_equal(summary.spread, 0, 0);
    assert_float_equal(summary.trimmed_mean, 31, 0);
    assert_float_equal(summary.maximum, 1e9, 0);
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void test_sort_elements_of_unaligned_size(void **)
{
    char actual[][11] = { "cccccccccc", "aaaaaaaaab", "b", "aaaaaaaaaa" };
    const char expected[][11] = { "aaaaaaaaaa", "aaaaaaaaab", "b", "cccccccccc" };
    sort_array(actual, ARRAY_LENGTH(actual), sizeof *actual, compare_strings);
    assert_memory_equal(actual, expected, sizeof expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_order_statistics_match_qsort),
        cmocka_unit_test(test_outliers_do_not_affect_median_or_spread),
        cmocka_unit_test(test_sort_elements_of_unaligned_size),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
