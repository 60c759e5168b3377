#include "bench/studies/study.h"

#include <stdlib.h>
#include <string.h>

#include "bench/engine/fragments.h"

enum {
    /* Each point keeps its minimum over several repetitions of the curve, so that a burst of noise that lasts longer
       than one point's samples has no effect. */
    REPETITIONS = 3,
    SAMPLE_COUNT = 7,
    QUICK_POINT_MICROSECONDS = 4000,
    SLOW_POINT_MICROSECONDS = 20000, /* A slower point outlasts such bursts, and is measured once. */
    SIBLING_WAIT_MICROSECONDS = 3000000,
    PROGRESS_MICROSECONDS = 2000000,
    EMULATED_POINT_COUNT = 2,
    EMULATED_ITERATIONS = 2,
};

void study_run(const struct study *study, struct run_context *run, bool is_selected_by_name)
{
    struct sweep_context context = { .run = run,
                                     .features = &run->core->features,
                                     .study_name = study->info.name,
                                     .is_selected_by_name = is_selected_by_name };
    struct measurement_config saved_config = run->config;
    run->config.unroll = run->config.loop = 0;
    run->config.skips_sibling_wait = true;
    if (!run->config.sample_count)
        run->config.sample_count = sweep_is_emulated(&context) ? 1 : SAMPLE_COUNT;
    study->run(&context);
    run->config = saved_config;
    platform_unmap_region(&context.buffer);
}

uint64_t sweep_get_uncached_size(const struct sweep_context *context)
{
    return MIN(MAX(4 * context->features->data_cache[CACHE_LEVELS - 1], 64 * MIB), 2 * GIB);
}

static void truncate_if_emulated(const struct sweep_context *context, struct curve *curve)
{
    if (sweep_is_emulated(context))
        curve->count = MIN(curve->count, EMULATED_POINT_COUNT);
}

static bool map_buffer(struct sweep_context *context, size_t size, size_t page_size, struct error *error)
{
    platform_unmap_region(&context->buffer);
    if (!page_size)
        return region_map_preferring_large_pages(&context->buffer, size, error);
    return platform_map_region(&context->buffer, size, page_size, error) &&
           (context->buffer.page_size == page_size ||
            error_set(error, "there are too few pages of %zu KiB", (size_t)(page_size / KIB)));
}

bool sweep_map_buffer(struct sweep_context *context, size_t size)
{
    struct error error;
    if (map_buffer(context, size, 0, &error))
        return true;
    log_skipped_kernel(&context->run->session->log, context->study_name, error.message);
    return false;
}

bool sweep_map_curve_buffer(struct sweep_context *context, struct curve *curve, uint64_t bytes_per_x, size_t page_size)
{
    truncate_if_emulated(context, curve);
    struct log *log = &context->run->session->log;
    struct error error;
    for (size_t count = curve->count; count > curve->count / 2; count--) {
        if (!map_buffer(context, curve->points[count - 1].x * bytes_per_x, page_size, &error))
            continue;
        if (count < curve->count)
            log_note(log, "%s stops early: %s", context->study_name, error.message);
        if (!page_size && context->buffer.page_size == 4 * KIB)
            log_note(log, "%s has no large pages, so its times include TLB misses", context->study_name);
        curve->count = count;
        return true;
    }
    log_skipped_kernel(log, context->study_name, error.message);
    return false;
}

void emit_loop_end(struct emitter *body)
{
    emit_relative(body, &code_repeat_by_ecx, 0);
}

static void emit_setup(struct emitter *emitter, const struct sweep_context *context, const struct sweep_kernel *kernel,
                       const struct machine_code *code)
{
    emit_wide_value(emitter, &code_set_rdi, context->buffer.address);
    emit_wide_value(emitter, &code_set_rcx, kernel->iterations);
    emit_wide_value(emitter, &code_set_rsi, kernel->size);
    emit_wide_value(emitter, &code_set_rdx, kernel->stride);
    if (code)
        emit_code(emitter, code);
}

/* Measures `point`, and updates its time if the new one is lower. */
static bool update_point_time(struct sweep_context *context, const struct sweep *sweep, struct curve_point *point,
                              struct error *error)
{
    struct emitter setup = { .is_growable = true }, setup_once = setup;
    struct sweep_kernel kernel = { .body = setup };
    sweep->build(context, sweep, point->x, &kernel);
    if (sweep_is_emulated(context))
        kernel.iterations = MIN(kernel.iterations, EMULATED_ITERATIONS);
    emit_setup(&setup, context, &kernel, kernel.setup);
    if (kernel.setup_once)
        emit_setup(&setup_once, context, &kernel, kernel.setup_once);
    struct kernel measured_kernel = {
        .name = context->study_name,
        .body = emitter_get_code(&kernel.body),
        .setup = emitter_get_code(&setup),
        .setup_once = emitter_get_code(&setup_once),
        .flags = KERNEL_STATEFUL,
    };
    struct kernel_timing timing;
    bool timed = kernel.body.out_of_memory || setup.out_of_memory || setup_once.out_of_memory
                     ? error_set(error, "out of memory")
                     : run_measure_time(context->run, &measured_kernel, &timing, error);
    free(kernel.body.bytes);
    free(setup.bytes);
    free(setup_once.bytes);
    if (!timed)
        return false;

    context->clock_event = timing.event;
    context->run->config.warm_up_ms = 0; /* Consecutive points keep the core warm. */
    double operations = (double)(kernel.iterations * kernel.operations), time = timing.reading.median / operations;
    /* Compare estimates by TSC time: the lowest cycle estimate is the one whose reference chain was delayed most. */
    struct curve_point measured = { point->x, time, timing.nanoseconds / operations, timing.is_disturbed };
    bool was_disturbed = point->time <= 0 || point->is_disturbed;
    bool by_ticks = strcmp(timing.event, "cycles") != 0 && context->run->session->tsc_hz;
    if (point->time <= 0 || (time > 0 && (by_ticks ? measured.nanoseconds < point->nanoseconds : time < point->time)))
        *point = measured;
    point->is_disturbed = was_disturbed && timing.is_disturbed;
    return true;
}

static bool measure_point(struct sweep_context *context, const struct sweep *sweep, struct curve_point *point)
{
    struct error error;
    if (platform_is_cancelled())
        return false;
    if (update_point_time(context, sweep, point, &error))
        return true;
    log_error(&context->run->session->log, context->study_name, "%s", error.message);
    return false;
}

/* After a wait that failed, the next sweep gets one more attempt at each point and no wait. */
static bool repeat_disturbed_points(struct sweep_context *context, const struct sweep *sweep, struct curve *curve)
{
    struct core *core = context->run->core;
    uint64_t timeout = session_us_to_ticks(context->run->session, SIBLING_WAIT_MICROSECONDS);
    uint64_t deadline = cpu_read_tsc() + (core->sibling_wait_failed ? 0 : timeout);
    do {
        core->sibling_wait_failed = false;
        for (struct curve_point *point = curve->points; point < curve->points + curve->count; point++) {
            if (point->is_disturbed && !measure_point(context, sweep, point))
                return false;
            core->sibling_wait_failed |= point->is_disturbed;
        }
    } while (core->sibling_wait_failed && cpu_read_tsc() < deadline);
    return true;
}

bool sweep_measure_curve(struct sweep_context *context, const struct sweep *sweep, struct curve *curve)
{
    truncate_if_emulated(context, curve);
    struct session *session = context->run->session;
    const struct platform_capabilities *capabilities = &context->run->core->capabilities;
    bool is_core_shared = capabilities->is_preemptible || capabilities->has_hidden_host;
    uint64_t durations[CURVE_POINTS_MAX] = {}, end = 0;
    for (unsigned repetition = 0; repetition < REPETITIONS || cpu_read_tsc() < end; repetition++) {
        uint64_t max_us = repetition < REPETITIONS ? SLOW_POINT_MICROSECONDS : QUICK_POINT_MICROSECONDS;
        uint64_t max_duration = sweep_is_emulated(context) ? 0 : session_us_to_ticks(session, max_us);
        if (repetition == REPETITIONS - 1 && is_core_shared && max_duration)
            end = cpu_read_tsc() + session_us_to_ticks(session, sweep->retry_timeout_ms * UINT64_C(1000) *
                                                                    (context->is_selected_by_name ? 4 : 1));
        for (size_t i = 0; i < curve->count; i++) {
            if (durations[i] > max_duration)
                continue;
            if (cpu_read_tsc() - session->log.last_write_tsc > session_us_to_ticks(session, PROGRESS_MICROSECONDS))
                log_progress(&session->log, MIN(repetition * curve->count + i, REPETITIONS * curve->count - 1),
                             REPETITIONS * curve->count, context->study_name);
            uint64_t start = cpu_read_tsc();
            if (!measure_point(context, sweep, &curve->points[i]))
                return false;
            uint64_t ticks = cpu_read_tsc() - start;
            durations[i] = repetition ? MIN(durations[i], ticks) : ticks;
        }
    }
    if (!repeat_disturbed_points(context, sweep, curve))
        return false;
    study_log_curve(context, sweep, curve);
    return true;
}
