#include "bench/studies/curve.h"
#include "tests/support/cpus.h"
#include "tests/support/unit.h"

static void test_find_steps_in_noise_without_false_positives(void **)
{
    uint64_t seed = 3;
    for (unsigned iteration = 0; iteration < 200; iteration++) {
        struct curve steps = curve_create_geometric(8 * KIB, 64 * MIB, 4), flat = steps;
        for (size_t i = 0; i < steps.count; i++) {
            uint64_t x = steps.points[i].x;
            double noise = 1 + test_random_generate_below(&seed, 100) / 2000.0 +
                           (i % 9 == iteration % 9 && x != 48 * KIB && x != MIB && i + 1 < steps.count ? 2 : 0);
            steps.points[i].time = noise * (x <= 48 * KIB ? 4 : x <= MIB ? 14 : 50);
            flat.points[i].time = noise * 4;
        }
        struct curve_plateau levels[4] = {};
        assert_int_equal(curve_find_plateaus(&steps, 2, levels, ARRAY_LENGTH(levels)), 3);
        assert_int_equal(levels[0].last->x, 48 * KIB);
        assert_int_equal(levels[1].last->x, MIB);
        assert_null(levels[2].last);
        assert_float_equal(levels[1].median->time, 14.4, 0.401);
        double crossing;
        assert_int_equal(curve_find_crossing(&steps, 30, &crossing)->x, 5 * MIB / 4);
        assert_in_range(crossing, MIB + 1, 5 * MIB / 4 - 1);
        assert_int_equal(curve_find_plateaus(&flat, 2, levels, ARRAY_LENGTH(levels)), 1);
        assert_null(curve_find_step(&flat));
        assert_null(curve_find_knee(&flat));
    }
}

static void test_plateau_excludes_preceding_slope(void **)
{
    static const double times[] = { 12, 12, 12, 12, 16, 27, 38, 41, 43, 47, 49, 50, 50, 50, 51, 52, 170, 300 };
    struct curve curve = curve_create_linear(1, ARRAY_LENGTH(times), 1);
    for (size_t i = 0; i < curve.count; i++)
        curve.points[i].time = times[i];
    struct curve_plateau levels[3] = {};
    assert_int_equal(curve_find_plateaus(&curve, 2, levels, ARRAY_LENGTH(levels)), 2);
    assert_float_equal(levels[0].median->time, 12, 0);
    assert_float_equal(levels[1].median->time, 50, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_find_steps_in_noise_without_false_positives),
        cmocka_unit_test(test_plateau_excludes_preceding_slope),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
