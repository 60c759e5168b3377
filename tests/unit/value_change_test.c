/* The error rates of `compare --fail-above 2`, on seeded pseudo-random results. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/unit.h"
#include "tools/pmuboot/report/value_change.h"

enum { TRIAL_COUNT = 4000, LIMIT_PERCENT = 2 };

struct noise_model {
    double max_uncertainty_percent;
    double busy_probability;
};

static double draw_normal(void)
{
    return sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
}

/* Two draws differ by less than the uncertainty 95 % of the time. A busy sibling slows a result by up to 2 times. */
static struct grid_cell draw_result(char buffer[static 32], double true_value, double relative_uncertainty, bool busy)
{
    double uncertainty = true_value * relative_uncertainty;
    double value = (true_value + draw_normal() * uncertainty / (1.96 * M_SQRT2)) * (busy ? 1 + drand48() : 1);
    (void)snprintf(buffer, 32, "%.6f", value);
    return (struct grid_cell){
        .value = buffer, .core_type = "", .uncertainty = uncertainty + (busy ? value / 2 : 0), .stable = !busy
    };
}

static unsigned count_verdicts(struct noise_model model, double ratio, enum change_verdict verdict)
{
    unsigned count = 0;
    srand48(1);
    for (unsigned trial = 0; trial < TRIAL_COUNT; trial++) {
        char old_buffer[32], new_buffer[32];
        double true_value = pow(10, 7 * drand48() - 1), uncertainty = drand48() * model.max_uncertainty_percent / 100;
        struct grid_cell old = draw_result(old_buffer, true_value, uncertainty, drand48() < model.busy_probability);
        struct grid_cell new =
            draw_result(new_buffer, true_value * ratio, uncertainty, drand48() < model.busy_probability);
        count += evaluate_value_change(&old, &new, "core cycles", LIMIT_PERCENT).verdict == verdict;
    }
    return count;
}

static const struct noise_model idle = { 2, 0 }, shared_core = { 2, 0.5 };

/* One failure in 400 for a result keeps a log of 20 results under one in 20. */
static void identical_runs_pass(void **)
{
    assert_in_range(count_verdicts(idle, 1, CHANGE_OVER_LIMIT), 0, TRIAL_COUNT / 400);
    assert_in_range(count_verdicts(idle, 1, CHANGE_UNDECIDED), 0, TRIAL_COUNT / 50);
}

static void a_5_percent_increase_fails(void **)
{
    assert_in_range(count_verdicts(idle, 1.05, CHANGE_OVER_LIMIT), TRIAL_COUNT - TRIAL_COUNT / 20, TRIAL_COUNT);
}

static void a_5_percent_decrease_fails(void **)
{
    assert_in_range(count_verdicts(idle, 0.95, CHANGE_OVER_LIMIT), TRIAL_COUNT - TRIAL_COUNT / 20, TRIAL_COUNT);
}

static void a_busy_sibling_causes_no_failure(void **)
{
    assert_in_range(count_verdicts(shared_core, 1, CHANGE_OVER_LIMIT), 0, TRIAL_COUNT / 400);
}

static void a_busy_sibling_hides_no_change(void **)
{
    assert_in_range(count_verdicts(shared_core, 1.05, CHANGE_WITHIN_LIMIT), 0, TRIAL_COUNT / 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(identical_runs_pass),
        cmocka_unit_test(a_5_percent_increase_fails),
        cmocka_unit_test(a_5_percent_decrease_fails),
        cmocka_unit_test(a_busy_sibling_causes_no_failure),
        cmocka_unit_test(a_busy_sibling_hides_no_change),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
