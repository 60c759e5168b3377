#include "bench/engine/calibrate.h"

#include "bench/engine/resolution.h"

enum {
    COPIES_MAX = 500,
    COPIES_BYTES_MAX = 2 * KIB, /* Twice this still fits the smallest cache of decoded instructions. */
    COPIES_WITH_MARKERS_MAX = 16,
    TRIAL_RUNS_MAX = 12,
    TARGET_MICROSECONDS_MAX = 250,
    SLOW_MICROSECONDS = 1000,        /* In a window of this length, refilling the TLBs is negligible. */
    UNLOOPED_MICROSECONDS_MAX = 500, /* Of a short window of copies with no loop. */
};

struct calibration_context {
    struct measurement_job *job;
    uint64_t microseconds_min; /* Of a window, for events that are read from MSRs. */
    enum window_kind kind;
    double target_ticks; /* Of a timed short window. */
};

struct trial_time {
    double window_ticks, call_ticks;
};

static double convert_to_ticks(const struct measurement_job *job, uint64_t microseconds)
{
    return (double)session_us_to_ticks(job->session, microseconds);
}

static void run_setup_once(struct measurement_job *job)
{
    struct window_plan plan = { .kind = WINDOW_READ, .setup = job->kernel->setup_once };
    struct window_sample sample;
    memcpy(plan.pointers, job->plan.pointers, sizeof plan.pointers);
    job_emit_trial(job, &plan);
    (void)!job_execute_window(job, ROLE_LONG, &sample);
}

/* Returns the minimum of 2 runs, or of up to TRIAL_RUNS_MAX short timed runs. These windows do not write the global
 * control, so that the driver detects a write by the kernel. */
static struct trial_time measure_trial_time(struct measurement_job *job, size_t copies, unsigned loop)
{
    struct window_plan plan = job->plan;
    plan.copies = copies;
    plan.loop = loop > 1 ? loop : 0;
    plan.r15 = !plan.loop && job->config->loop > 1; /* As in the last iteration of the user's loop. */
    job->added_iterations = job->config->loop ? 0 : plan.loop;
    job_emit_trial(job, &plan);
    struct trial_time best = { __builtin_inf(), __builtin_inf() };
    uint64_t first_start = cpu_read_tsc();
    for (unsigned run = 0;
         run < 2 || (job->is_timed && !job->config->sample_count && run < TRIAL_RUNS_MAX &&
                     (double)(cpu_read_tsc() - first_start) < convert_to_ticks(job, SLOW_MICROSECONDS));
         run++) {
        struct window_sample sample;
        uint64_t start = cpu_read_tsc();
        if (!job_execute_window(job, ROLE_LONG, &sample))
            break;
        best.call_ticks = MIN(best.call_ticks, (double)(cpu_read_tsc() - start));
        best.window_ticks = MIN(best.window_ticks, (double)MAX(sample.counts[COLUMN_TSC], 1));
        if (!sample.call_result.disturbed && best.window_ticks > convert_to_ticks(job, 100 * SLOW_MICROSECONDS))
            break;
    }
    return best;
}

static size_t get_copies_max(const struct measurement_job *job)
{
    size_t by_size = MAX(COPIES_BYTES_MAX / MAX(job->plan.body.size, 1), 1);
    return MIN(by_size, job->has_markers ? COPIES_WITH_MARKERS_MAX : COPIES_MAX);
}

/* Grows a trial until the harness overhead is negligible. `ticks` is the duration of a trial with one copy. */
static double measure_execution_ticks(const struct calibration_context *context, double ticks)
{
    constexpr unsigned GROWTH = 8;
    struct measurement_job *job = context->job;
    size_t copies = 1, copies_max = get_copies_max(job);
    unsigned loop = 1;
    while (!job->failed && ticks < MIN(context->target_ticks / GROWTH, 20000) &&
           (copies < copies_max || loop * GROWTH <= MIN(job->iterations_max, 1 << 15))) {
        if (copies < copies_max)
            copies = MIN(copies * GROWTH, copies_max);
        else
            loop *= GROWTH;
        ticks = measure_trial_time(job, copies, loop).window_ticks;
    }
    return ticks / (double)(copies * loop);
}

/* Exact events need no loop. Markers drain the pipeline, so a loop would not bring their times closer to the steady
 * state. With --unroll or --baseline empty, the user has specified the window. */
static bool needs_loop(const struct calibration_context *context)
{
    const struct measurement_job *job = context->job;
    return job->is_timed && !job->has_markers && !job->config->unroll && !job->config->loop &&
           (job->config->baseline == BASELINE_HALF || context->microseconds_min);
}

static void set_window_config(struct measurement_job *job, struct window_config window_config)
{
    /* An empty loop takes time that the same loop does not add to a body, so a timed loop is subtracted with copies. */
    bool is_short_empty = job->config->baseline == BASELINE_EMPTY && !(job->is_timed && window_config.iterations > 1);
    job->plan.loop = window_config.iterations > 1 ? window_config.iterations : 0;
    job->plan.copies = is_short_empty ? window_config.copies : 2 * window_config.copies;
    job->extra_copies = window_config.copies;
    job->added_iterations = job->config->loop ? 0 : job->plan.loop;
}

/* Switches the job to MODE_CONSUMES_SETUP if the user's code cannot be repeated. */
static bool detect_consumed_setup(struct measurement_job *job)
{
    if ((job->kernel->flags & KERNEL_FROM_USER) && !job->config->unroll && job->config->loop <= 1 &&
        check_consumes_setup(job))
        job->mode = &measurement_modes[MODE_CONSUMES_SETUP];
    return job->mode->executes_once;
}

/* Returns the ticks of the long window. `first` is the time of one copy. */
static double calibrate_repeated(const struct calibration_context *context, struct trial_time first)
{
    struct measurement_job *job = context->job;
    const struct measurement_config *config = job->config;
    double fitting_copies = convert_to_ticks(job, UNLOOPED_MICROSECONDS_MAX) / first.window_ticks;
    struct window_config window_config = {
        .copies = config->unroll ? config->unroll : (size_t)MAX(MIN((double)get_copies_max(job), fitting_copies), 1),
        .iterations = config->loop,
    };
    set_window_config(job, window_config);
    if (detect_consumed_setup(job))
        return first.window_ticks;
    double execution_ticks = first.window_ticks;
    if (needs_loop(context)) {
        execution_ticks = measure_execution_ticks(context, first.window_ticks);
        if (job->failed)
            return 0;
        window_config = choose_timed_window(execution_ticks, context->target_ticks, get_copies_max(job));
        window_config.iterations = MIN(window_config.iterations, job->iterations_max);
        set_window_config(job, window_config);
        if (detect_consumed_setup(job))
            return first.window_ticks;
    }
    if (config->loop > 1 && job->plan.loop_kind == LOOP_IN_MEMORY && check_r15_is_free(job))
        job->plan.loop_kind = LOOP_IN_R15;
    return execution_ticks * (double)(job->plan.copies * MAX(job->plan.loop, 1));
}

static void calibrate_timing(const struct calibration_context *context, struct trial_time time)
{
    constexpr double SHORT_CALL_FRACTION = 0.125;
    struct measurement_job *job = context->job;
    const struct measurement_config *config = job->config;
    job->is_slow = time.window_ticks >= convert_to_ticks(job, SLOW_MICROSECONDS);

    /* An event that is read from an MSR would count the warm-up run too. */
    bool warms_up = config->warm_up_samples && job->mode->allows_warm_up_run && !context->microseconds_min;
    job->plan.enters_by_jump = job->mode->allows_warm_up_run && (job->plan.loop || !config->unroll);
    job->plan.warm_up_runs = warms_up && !job->is_slow;
    job->is_short = time.window_ticks < SHORT_CALL_FRACTION * context->target_ticks;
    bool averages =
        !config->sample_count && (config->aggregate == AGGREGATE_MEDIAN || config->aggregate == AGGREGATE_MEAN);
    job->extrapolates_call = job->mode->executes_once && job->is_short && warms_up && !job->has_markers;
    job->varies_layout = job->extrapolates_call && job->kernel->baseline_target.address && averages;
    job->batch_size = averages ? choose_batch_size(time.call_ticks, context->target_ticks) : 1;
}

static void calibrate_kernel(struct calibration_context *context)
{
    struct measurement_job *job = context->job;
    if (job->is_timed) {
        double steps[COLUMNS_MAX];
        struct clock_resolution resolution =
            measure_resolution(job, job->counting.active.global_ctrl.msr ? context->kind : WINDOW_READ, steps);
        context->target_ticks = MAX(compute_target_ticks(resolution, convert_to_ticks(job, TARGET_MICROSECONDS_MAX)),
                                    convert_to_ticks(job, context->microseconds_min));
    }
    struct trial_time time = measure_trial_time(job, 1, 1);
    if (!job->failed && !job->mode->executes_once) {
        double ticks = calibrate_repeated(context, time);
        bool is_estimated = job->mode->executes_once || !job->is_timed || job->added_iterations;
        if (!is_estimated && !job->failed)
            time = measure_trial_time(job, job->plan.copies, job->plan.loop);
        else
            time = (struct trial_time){ ticks, time.call_ticks - time.window_ticks + ticks };
    }
    if (job->is_timed && !job->failed)
        calibrate_timing(context, time);
}

static void run_calibration(void *argument)
{
    struct calibration_context *context = argument;
    struct measurement_job *job = context->job;
    job_program_counters(job, &job->request->schedule->passes[0]);
    if (job->kernel->setup_once.size)
        run_setup_once(job);
    if (!job->failed && (job->is_timed || !job->mode->executes_once || (job->kernel->flags & KERNEL_FROM_USER)))
        calibrate_kernel(context);
    counting_stop_pass(&job->counting);
}

bool calibrate_job(struct measurement_job *job)
{
    const struct event_schedule *schedule = job->request->schedule;
    struct calibration_context context = { .job = job };
    bool has_counters = false;
    for (const struct pass *pass = schedule->passes; pass < schedule->passes + schedule->pass_count; pass++) {
        has_counters |= pass->counter_count != 0;
        for (size_t i = 0; i < pass->msr_event_count; i++)
            context.microseconds_min = MAX(context.microseconds_min, pass->msr_events[i].target_microseconds);
    }
    if (!choose_window_kind(job, has_counters, &context.kind))
        return false;

    size_t trial_copies_max = job->mode->executes_once ? 1 : 2 * MAX(job->config->unroll, get_copies_max(job));
    job->plan.loop_kind = job->kernel->flags & KERNEL_FROM_USER ? LOOP_IN_MEMORY : LOOP_IN_R15;
    job->batch_size = 1;
    if (!job_run_on_cpu(job, trial_copies_max, 0, run_calibration, &context))
        return false;
    if (job->mode->executes_once) {
        job->plan.copies = job->extra_copies = 1;
        job->plan.loop = 0;
        job->added_iterations = 0;
    }
    job->plan.kind = context.kind;
    return true;
}
