#include "bench/engine/resolution.h"

#include "bench/engine/fragments.h"
#include "lib/math/statistics.h"

constexpr size_t DELAY_COUNT = 32;
constexpr size_t JITTER_SAMPLE_COUNT = 7;

double find_step(double *values, size_t count)
{
    constexpr double ROUNDING = 1.5;
    (void)compute_order_statistics(values, count);
    size_t last = count - 1 - count / 4; /* The highest may have been interrupted. */
    double step = 0;
    for (size_t i = 0; i < last; i++) {
        double gap = values[i + 1] - values[i];
        if (gap > ROUNDING && (step == 0 || gap < step))
            step = gap;
    }
    return step > 0 ? step : values[last] - values[0] > ROUNDING;
}

/* The delays grow quadratically: the short ones show a fine step, and the long ones span a coarse one. */
struct clock_resolution measure_resolution(struct measurement_job *job, enum window_kind kind,
                                           double steps[COLUMNS_MAX])
{
    const struct memory_region *space = job->counting.code_space;
    struct emitter emitter = code_space_create_emitter(space);
    struct window_plan plan = { .kind = kind, .counters = job->counting.counters, .body = code_delay, .copies = 1 };
    plan.pointers[SCRATCH_R14] = emitter.data_address + WINDOW_DATA_OFFSET(delay_count);
    struct window window = window_emit(&emitter, &plan);
    struct window_data *data = code_space_get_data(space);
    struct call_request call = job_get_call(job, ROLE_REFERENCE_SHORT);

    double counts[READ_COLUMNS_MAX][DELAY_COUNT] = {};
    for (size_t i = 0; i <= DELAY_COUNT; i++) {
        size_t index = i ? i - 1 : 0; /* The first run is a warm-up. */
        struct window_sample sample;
        data->delay_count = 1 + index * index / 2;
        job_randomize_phase(job);
        window_execute(space, &window, call, &sample);
        FOR_EACH_COLUMN(column, COLUMN_TSC, plan.counters)
        {
            counts[column][index] = sample.call_result.status == CALL_RETURNED ? (double)sample.counts[column] : 0;
        }
    }

    struct clock_resolution resolution = {
        .jitter = compute_order_statistics(counts[COLUMN_TSC], JITTER_SAMPLE_COUNT).spread
    };
    for (size_t column = 0; column < COLUMNS_MAX; column++) {
        bool is_read = column < FIRST_COUNTER_COLUMN + plan.counters.count;
        steps[column] = is_read ? find_step(counts[column], DELAY_COUNT) : 1; /* MSR events advance with time. */
        resolution.step = MAX(resolution.step, steps[column]);
    }
    steps[COLUMN_TSC] = MAX(steps[COLUMN_TSC], 1);
    return resolution;
}
