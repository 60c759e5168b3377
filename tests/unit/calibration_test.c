/* The engine's arithmetic: estimates of seeded samples, window sizes, clock steps, modes and sibling detection. */
#include <math.h>
#include <stdlib.h>

#include "bench/engine/cycle_estimate.h"
#include "bench/engine/estimate.h"
#include "bench/engine/fragments.h"
#include "bench/engine/mode.h"
#include "bench/engine/resolution.h"
#include "bench/engine/sibling.h"
#include "lib/formats/instruction_length.h"
#include "tests/support/cpus.h"
#include "tests/support/unit.h"

enum { SAMPLE_COUNT = 257, RUN_COUNT = 400 };
constexpr double TSC_STEP = 24.5;

static double short_values[SAMPLE_COUNT], long_values[SAMPLE_COUNT], scratch[SAMPLE_COUNT];

static double generate_fraction(uint64_t *seed)
{
    return (double)test_random_generate_below(seed, 1 << 20) / (1 << 20);
}

/* As Zen 3's TSC reads a duration that starts at a random phase. One reading in 30 has an interrupt in it. */
static double read_stepped_clock(uint64_t *seed, double duration)
{
    double interrupt = test_random_generate_below(seed, 30) ? 0 : 5000 + 20000 * generate_fraction(seed);
    return floor((duration + interrupt) / TSC_STEP + generate_fraction(seed)) * TSC_STEP;
}

static struct estimate estimate_samples(size_t count, double step, enum aggregate_kind aggregate)
{
    return compute_estimate(&(struct paired_samples){ short_values, long_values, count, step }, aggregate, scratch);
}

static struct estimate estimate_duration(uint64_t *seed, double duration, enum aggregate_kind aggregate)
{
    for (size_t i = 0; i < SAMPLE_COUNT; i++) {
        short_values[i] = read_stepped_clock(seed, 60);
        long_values[i] = read_stepped_clock(seed, 60 + duration);
    }
    return estimate_samples(SAMPLE_COUNT, TSC_STEP, aggregate);
}

static void test_durations_below_the_clock_step_are_unbiased(void **)
{
    uint64_t seed = 1;
    for (int duration = 3; duration < 50; duration += 4) {
        double sum = 0;
        for (int run = 0; run < 40; run++)
            sum += estimate_duration(&seed, duration, AGGREGATE_MEDIAN).value;
        assert_float_equal(sum / 40, duration, 0.6);
    }
}

static void test_a_second_run_lies_within_the_uncertainty(void **)
{
    uint64_t seed = 2;
    unsigned inside_count = 0, inside_third_count = 0;
    for (unsigned run = 0; run < RUN_COUNT; run++) {
        struct estimate first = estimate_duration(&seed, 1000, AGGREGATE_MEDIAN);
        double distance = fabs(estimate_duration(&seed, 1000, AGGREGATE_MEDIAN).value - first.value);
        inside_count += distance <= first.uncertainty;
        inside_third_count += distance <= first.uncertainty / 3;
    }
    assert_in_range(inside_count, RUN_COUNT * 91 / 100, RUN_COUNT);
    assert_in_range(inside_third_count, 0, RUN_COUNT * 70 / 100); /* The interval is not needlessly wide. */
}

static void test_minimum_and_maximum_bound_the_duration(void **)
{
    uint64_t seed = 3;
    for (unsigned run = 0; run < 50; run++) {
        assert_float_equal(estimate_duration(&seed, 20000, AGGREGATE_MINIMUM).value, 20000, 2 * TSC_STEP);
        struct estimate maximum = estimate_duration(&seed, 20000, AGGREGATE_MAXIMUM);
        assert_in_range((uint64_t)maximum.value, 20000, UINT32_MAX);
        assert_false(estimate_is_stable(&maximum));
    }
}

static void test_a_level_that_changes_midway_is_not_stable(void **)
{
    for (size_t i = 0; i < SAMPLE_COUNT; i++) {
        short_values[i] = 1000;
        long_values[i] = i < SAMPLE_COUNT * 2 / 3 ? 2000 : 2100;
    }
    struct estimate estimate = estimate_samples(SAMPLE_COUNT, 1, AGGREGATE_MEDIAN);
    assert_false(estimate_is_stable(&estimate));
}

static void test_an_exact_count_ignores_an_interrupted_sample(void **)
{
    for (size_t i = 0; i < 5; i++) {
        short_values[i] = 504;
        long_values[i] = i == 2 ? 1011 : 1004;
    }
    struct estimate estimate = estimate_samples(5, 0, AGGREGATE_MEDIAN);
    assert_float_equal(estimate.value, 500, 0);
    assert_float_equal(estimate.uncertainty, 0, 0);
    assert_float_equal(estimate.maximum, 507, 0);
}

static void test_one_reading_of_a_clock_is_not_stable(void **)
{
    short_values[0] = 100;
    long_values[0] = 90000;
    struct estimate estimate = estimate_samples(1, 1, AGGREGATE_MEDIAN);
    assert_false(estimate_is_stable(&estimate));
}

static void test_the_step_of_a_clock_is_found(void **)
{
    double fractional[] = { 49, 73, 74, 49, 98, 122, 123, 9000 }, coarse[] = { 0, 0, 140, 0, 140, 140, 280, 140 };
    double continuous[] = { 30, 31, 32, 33, 34, 35, 36, 37 }, constant[] = { 0, 0, 0, 37, 0, 0, 0, 0 };
    assert_float_equal(find_step(fractional, 8), 24, 0);
    assert_float_equal(find_step(coarse, 8), 140, 0);
    assert_float_equal(find_step(continuous, 8), 1, 0);
    assert_float_equal(find_step(constant, 8), 0, 0);
}

static void test_the_target_follows_the_step_and_the_jitter(void **)
{
    assert_float_equal(compute_target_ticks((struct clock_resolution){ 1, 2 }, 600000), 20000, 0);
    assert_float_equal(compute_target_ticks((struct clock_resolution){ 140, 2 }, 600000), 140000, 0);
    assert_float_equal(compute_target_ticks((struct clock_resolution){ 1, 900 }, 600000), 90000, 0);
    assert_float_equal(compute_target_ticks((struct clock_resolution){ 1, 90000 }, 600000), 600000, 0);
}

static void test_a_timed_window_reaches_its_target_in_a_long_loop(void **)
{
    uint64_t seed = 4;
    for (unsigned run = 0; run < 2000; run++) {
        double execution_ticks = 0.1 * pow(10, 5 * generate_fraction(&seed));
        size_t copies_max = 1 + test_random_generate_below(&seed, 500);
        struct window_config config = choose_timed_window(execution_ticks, 24000, copies_max);
        assert_in_range(config.copies, 1, copies_max);
        assert_in_range((uint64_t)(execution_ticks * (double)config.copies * config.iterations), 18000, 48000);
        assert_in_range(config.iterations, config.copies > 1 ? 64 : 1, INT32_MAX);
    }
}

static void test_the_sibling_is_idle_only_at_full_width(void **)
{
    double zen3 = get_known_nop_width(&(struct cpu_identity){ .vendor = VENDOR_AMD, .family = 0x19, .model = 1 });
    double unknown = get_known_nop_width(&(struct cpu_identity){ .vendor = VENDOR_INTEL, .family = 6, .model = 0x5c });
    assert_true(is_sibling_idle(5.95, zen3, 5.98));
    assert_false(is_sibling_idle(3.2, zen3, 3.2)); /* It has been busy ever since the first probe. */
    assert_false(is_sibling_idle(5.7, zen3, 5.98));
    assert_true(is_sibling_idle(3, unknown, 3));
    assert_false(is_sibling_idle(2, unknown, 3));
}

static void test_only_long_integer_latencies_skip_the_sibling_wait(void **)
{
    assert_true(is_undelayed_chain(3.004, 0.003, 1));
    assert_false(is_undelayed_chain(3.06, 0.003, 1));
    assert_false(is_undelayed_chain(3, 0.1, 1));
    assert_false(is_undelayed_chain(1, 0.001, 1));  /* It may be a halved throughput of 0.5. */
    assert_false(is_undelayed_chain(4, 0.001, 12)); /* Twelve instructions at half of the width. */
    assert_false(is_undelayed_chain(3, 0.001, 0));
}

static void test_a_delayed_add_chain_does_not_lower_a_known_latency(void **)
{
    assert_int_equal(infer_chain_latency(2.02, 3), 3);
    assert_int_equal(infer_chain_latency(2.6, 3), 3);
    assert_int_equal(infer_chain_latency(3.98, 3), 4);
    assert_int_equal(infer_chain_latency(3.6, 3), 3);
    assert_int_equal(infer_chain_latency(2.97, 0), 3);
    assert_int_equal(infer_chain_latency(2.6, 0), 0);
    assert_int_equal(infer_chain_latency(6, 0), 0);
}

#define COUNT_INSTRUCTIONS(bytes) count_straight_line_instructions((const uint8_t *)(bytes), sizeof(bytes) - 1)

static void test_straight_line_code_is_recognized(void **)
{
    assert_int_equal(COUNT_INSTRUCTIONS("\x48\xb8\x88\x77\x66\x55\x44\x33\x22\x11\x90"), 2);
    assert_int_equal(COUNT_INSTRUCTIONS("\xa4\xff\xc0\xf3\x0f\xb8\xc0"), 3); /* movsb; inc eax; popcnt */
    assert_int_equal(COUNT_INSTRUCTIONS("\x90\x75\xfd"), 0);
    assert_int_equal(COUNT_INSTRUCTIONS("\x0f\x84\0\0\0\0"), 0);
    assert_int_equal(COUNT_INSTRUCTIONS("\xf3\x48\xab"), 0);
    assert_int_equal(COUNT_INSTRUCTIONS("\x41\xff\xe0"), 0);
}

static void test_range_and_cold_take_precedence_in_mode_selection(void **)
{
    const struct measurement_config plain = {}, cold = { .cold = COLD_CACHE },
                                    range = { .cold = COLD_CACHE, .range = "f" };
    assert_int_equal(select_measurement_mode(&plain, false) - measurement_modes, MODE_REPEATED);
    assert_int_equal(select_measurement_mode(&plain, true) - measurement_modes, MODE_STATEFUL);
    assert_int_equal(select_measurement_mode(&cold, true) - measurement_modes, MODE_COLD);
    assert_int_equal(select_measurement_mode(&range, true) - measurement_modes, MODE_RANGE);
}

static void test_a_growable_emitter_keeps_its_code_when_it_grows(void **)
{
    static const uint8_t expected[] = "\x48\xb9\x07\0\0\0\0\0\0\0\x90\x90\x90\xff\xc9\x0f\x85\xeb\xff\xff\xff";
    struct emitter emitter = { .is_growable = true };
    emit_wide_value(&emitter, &code_set_rcx, 7);
    emit_copies(&emitter, &code_nop, 3);
    emit_relative(&emitter, &code_repeat_by_ecx, 0);
    assert_int_equal(emitter.size, sizeof expected - 1);
    assert_memory_equal(emitter.bytes, expected, emitter.size);
    free(emitter.bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_delayed_add_chain_does_not_lower_a_known_latency),
        cmocka_unit_test(test_durations_below_the_clock_step_are_unbiased),
        cmocka_unit_test(test_a_second_run_lies_within_the_uncertainty),
        cmocka_unit_test(test_minimum_and_maximum_bound_the_duration),
        cmocka_unit_test(test_a_level_that_changes_midway_is_not_stable),
        cmocka_unit_test(test_an_exact_count_ignores_an_interrupted_sample),
        cmocka_unit_test(test_one_reading_of_a_clock_is_not_stable),
        cmocka_unit_test(test_the_step_of_a_clock_is_found),
        cmocka_unit_test(test_the_target_follows_the_step_and_the_jitter),
        cmocka_unit_test(test_a_timed_window_reaches_its_target_in_a_long_loop),
        cmocka_unit_test(test_the_sibling_is_idle_only_at_full_width),
        cmocka_unit_test(test_only_long_integer_latencies_skip_the_sibling_wait),
        cmocka_unit_test(test_straight_line_code_is_recognized),
        cmocka_unit_test(test_range_and_cold_take_precedence_in_mode_selection),
        cmocka_unit_test(test_a_growable_emitter_keeps_its_code_when_it_grows),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
