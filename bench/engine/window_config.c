#include "bench/engine/window_config.h"

double compute_target_ticks(struct clock_resolution resolution, double limit)
{
    constexpr double TICKS_MIN = 20000;
    constexpr double STEPS_MIN = 1000;
    constexpr double STEPS_AT_LIMIT = 100;
    constexpr double JITTERS_MIN = 100;
    double ticks = MAX(TICKS_MIN, MAX(STEPS_MIN * resolution.step, JITTERS_MIN * resolution.jitter));
    return MIN(ticks, MAX(limit, STEPS_AT_LIMIT * resolution.step));
}

/* Many iterations hide whatever the first one costs the front end, and many copies hide the loop's own rounding to
 * whole cycles. Powers of two keep the choice the same from run to run. */
struct window_config choose_timed_window(double execution_ticks, double target_ticks, size_t copies_max)
{
    constexpr double ITERATIONS_MIN = 64;
    constexpr double EXECUTION_TICKS_MIN = 0.01;
    double executions = target_ticks / MAX(execution_ticks, EXECUTION_TICKS_MIN);
    size_t copies = 1;
    while (copies < copies_max && (double)copies * ITERATIONS_MIN < executions)
        copies = MIN(2 * copies, copies_max);
    double iterations = MIN(executions / (double)copies + 0.5, INT32_MAX);
    return (struct window_config){ copies, (unsigned)MAX(iterations, copies > 1 ? ITERATIONS_MIN : 1) };
}

unsigned choose_batch_size(double call_ticks, double target_ticks)
{
    return (unsigned)MIN(MAX(target_ticks / MAX(call_ticks, 1), 1), BATCH_SIZE_MAX);
}
