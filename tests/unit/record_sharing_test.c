/* Records that stand for several: those that cores share, and packed points. */
#include "tests/support/unit.h"

#include "bench/selftest/core_group.h"
#include "lib/log/packed_points.h"
#include "lib/log/record_line.h"
#include "lib/log/shared_record.h"

static size_t count_cpus(const char *cpu_list)
{
    struct record record;
    init_record(&record, "check");
    record_add_string(&record, "cpu_list", cpu_list);
    return record_count_cpus(&record);
}

static void test_cpu_list_is_counted(void **)
{
    assert_int_equal(count_cpus("0-3,8,10-11"), 7);
    assert_int_equal(count_cpus("0-8191"), 8192);
}

static void test_malformed_cpu_list_counts_as_one_core(void **)
{
    static const char *const lists[] = { nullptr,  "",     "3-1",
                                         "0-3,2",  "0-3,", "0-",
                                         "0-8192", "0-3x", "0-99999999999999999999" };
    for (size_t i = 0; i < ARRAY_LENGTH(lists); i++)
        assert_int_equal(count_cpus(lists[i]), 1);
}

/* Alternating outcomes give the longest lists, which exceed one record. */
static void test_groups_cover_each_core_once(void **)
{
    enum { CORE_COUNT = 1100 };
    static struct core cores[CORE_COUNT];
    static struct tested_core tested[CORE_COUNT];
    for (unsigned i = 0; i < CORE_COUNT; i++) {
        cores[i].index = i;
        tested[i].core = &cores[i];
        tested[i].results.by_counter[0] = check_in_range(10, 10000, i % 3 == 0 ? 9 : i % 3 == 1 ? 10 + i : 10001);
    }
    group_cores(&(struct tested_core_list){ CORE_COUNT, tested }, check_results_agree);
    unsigned mentions[CORE_COUNT] = {}, group_count = 0;
    for (unsigned i = 0; i < CORE_COUNT; i++) {
        if (tested[i].is_grouped)
            continue;
        group_count++;
        struct record record;
        init_record(&record, "check");
        record_add_group(&record, &tested[i]);
        struct cpu_list_iterator cpus = { .cursor = record_get_or_default(&record, "cpu_list",
                                                                          record_get_value(&record, "cpu")) };
        while (cpu_list_read_next(&cpus)) {
            assert_int_equal(cpus.cpu % 3, i % 3);
            mentions[cpus.cpu]++;
        }
    }
    for (unsigned i = 0; i < CORE_COUNT; i++)
        assert_int_equal(mentions[i], 1);
    assert_int_equal(group_count, 21);
}

static void build_point(struct record *point, size_t index)
{
    init_record(point, "point");
    record_add_string(point, "study", "latency");
    record_add_string(point, "series", "random");
    record_add_count(point, "x", (UINT64_C(1) << (index + 12)) + 1);
    record_add_string(point, "x_unit", "bytes");
    if (index != 3)
        record_add_real(point, "value", 0.000123456 * (double)(UINT64_C(1) << index));
    record_add_string(point, "unit", "cycles");
    record_add_real(point, "ns", 1234.56789 * (double)index);
    record_add_string(point, "event", "cycles");
    record_add_string(point, "core_type", "P");
    record_add_count(point, "node", 1);
    if (index % 5 == 1)
        record_add_boolean(point, "disturbed", true);
}

static void test_unpacked_points_equal_the_originals(void **)
{
    struct point_packer packer = {};
    struct record point, points, unpacked;
    for (size_t i = 0; i < PACKED_POINTS_MAX; i++) {
        build_point(&point, i);
        point_packer_add(&packer, &point);
    }
    point_packer_finish(&packer, &point, &points);
    for (size_t i = 0; i < PACKED_POINTS_MAX; i++) {
        char expected[RECORD_LINE_SIZE], actual[RECORD_LINE_SIZE];
        build_point(&point, i);
        assert_true(unpack_point(&points, i, &unpacked));
        record_encode_line(expected, &point, (struct record_id){});
        record_encode_line(actual, &unpacked, (struct record_id){});
        assert_string_equal(actual, expected);
    }
    assert_false(unpack_point(&points, PACKED_POINTS_MAX, &unpacked));
}

static void test_malformed_point_is_rejected(void **)
{
    struct record points, point;
    init_record(&points, "points");
    assert_false(unpack_point(&points, 0, &point));
    record_add_string(&points, "x", "1,2}");
    assert_false(unpack_point(&points, 1, &point));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_cpu_list_is_counted),
        cmocka_unit_test(test_malformed_cpu_list_counts_as_one_core),
        cmocka_unit_test(test_groups_cover_each_core_once),
        cmocka_unit_test(test_unpacked_points_equal_the_originals),
        cmocka_unit_test(test_malformed_point_is_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
