#include "bench/engine/sample_loop.h"

#include <stdlib.h>
#include <string.h>

#include "bench/engine/resolution.h"
#include "bench/engine/round.h"
#include "bench/engine/sibling.h"
#include "lib/formats/instruction_length.h"

enum {
    SLOW_ROUNDS_MIN = 3,
    EXACT_ROUNDS_MIN = 5,
    TIMED_ROUNDS_MIN = 9,
    PROBED_ROUNDS_MIN = 65,
    PROBED_ROUNDS = 257, /* Longer than the times for which a light sibling disturbs a kernel. */
    EXACT_ROUNDS_MAX = 257,
    TIMED_ROUNDS_MAX = 1025,
    INTERLEAVED_BUSY_ROUNDS = 6,
    RECENT_SPEED_COUNT = 5,

    PASS_MICROSECONDS = 100000,          /* Of accepted rounds: sampling then stops even without convergence. */
    SIBLING_WAIT_MICROSECONDS = 3000000, /* The timeout for the sibling to become idle. */
    SIBLING_RETRY_MICROSECONDS = 50000,  /* The timeout once a wait has failed, so that a long plan ends. */
    SLICE_MICROSECONDS = 1000000,        /* The core is released this often, so that Esc and the log keep working. */
    RECALIBRATION_MICROSECONDS = 20000,  /* The sibling's load may have changed by then. */
};

struct sample_loop {
    struct measurement_job *job;
    struct pass_samples *samples;
    struct sample_set busy_set; /* Rounds that had a busy sibling. */
    struct window_plan plan;    /* The job's, for the active pass. */
    enum time_criterion time_criterion;
    bool done, chain_checked;
    uint64_t start_tsc, accepted_ticks;
    size_t next_check, busy_count;

    double recent_speeds[RECENT_SPEED_COUNT], busy_width_total;
    double wider_width; /* The lowest of the last `wider_count` rounds, all of which exceeded the best width. */
    unsigned wider_count, restart_count;
    size_t interleaved_busy_count;
    double lowest_cycles; /* Of any batch of rounds before a restart. */
    size_t speed_count;
    bool was_idle; /* In the previous round, which ended just before this one's windows. */
    struct sample_round round;
};

static bool has_time_elapsed(const struct sample_loop *loop, uint64_t start_tsc, uint64_t microseconds)
{
    return cpu_read_tsc() - start_tsc > session_us_to_ticks(loop->job->session, microseconds);
}

static bool pass_has_converged(struct sample_loop *loop)
{
    struct pass_samples *samples = loop->samples;
    struct sample_set *set = &samples->set;
    for (size_t column = FIRST_COUNTER_COLUMN; column < FIRST_COUNTER_COLUMN + samples->pass->counter_count; column++) {
        struct estimate estimate = sample_set_compute_estimate(set, column, SERIES_SHORT, AGGREGATE_MEDIAN);
        if (!samples->rejected[column] && !estimate_has_converged(&estimate))
            return false;
    }
    if (loop->time_criterion == TIME_IGNORED)
        return true;
    sample_set_convert_ticks(set);
    size_t column = loop->job->has_reference ? set->estimate_column : COLUMN_TSC;
    struct estimate time = sample_set_compute_estimate(set, column, SERIES_SHORT, AGGREGATE_MEDIAN);
    return loop->time_criterion == TIME_STABLE ? estimate_is_stable(&time) : estimate_has_converged(&time);
}

static bool has_enough_rounds(struct sample_loop *loop)
{
    const struct measurement_job *job = loop->job;
    const struct sample_set *set = &loop->samples->set;
    if (set->count == set->capacity || (!job->config->sample_count && set->count >= SLOW_ROUNDS_MIN &&
                                        loop->accepted_ticks > session_us_to_ticks(job->session, PASS_MICROSECONDS)))
        return true;
    if (set->count < loop->next_check)
        return false;
    loop->next_check = 2 * set->count - 1;
    return pass_has_converged(loop);
}

/* An interrupted reference chain would make any probe look fast, so the speed is a median. */
static double measure_nop_width(struct sample_loop *loop)
{
    double speeds[RECENT_SPEED_COUNT];
    loop->recent_speeds[loop->speed_count++ % RECENT_SPEED_COUNT] = loop->round.cycles_per_tick;
    memcpy(speeds, loop->recent_speeds, sizeof speeds);
    double speed = compute_order_statistics(speeds, MIN(loop->speed_count, RECENT_SPEED_COUNT)).median;
    return compute_nop_width(loop->round.probe_ticks - loop->job->cpu_state->cycle_calibration.empty_ticks, speed);
}

static void discard_accepted_rounds(struct sample_loop *loop)
{
    struct sample_set *set = &loop->samples->set;
    loop->job->discarded_count += (unsigned)set->count;
    set->count = set->preempted_count = loop->accepted_ticks = loop->interleaved_busy_count = 0;
    loop->next_check = loop->job->config->sample_count ? set->capacity : PROBED_ROUNDS;
}

/* A calibration with a busy sibling underestimates the width. Several consecutive wider rounds reveal that, and the
 * rounds accepted so far are then discarded. */
static void update_best_width(struct sample_loop *loop, double width)
{
    constexpr unsigned WIDER_ROUNDS_MIN = 5;
    double *best_width = &loop->job->cpu_state->cycle_calibration.best_nop_width;
    bool is_wider = !is_sibling_idle(*best_width, 0, width);
    loop->wider_width = loop->wider_count ? MIN(loop->wider_width, width) : width;
    loop->wider_count = is_wider ? loop->wider_count + 1 : 0;
    if (loop->wider_count < WIDER_ROUNDS_MIN)
        return;
    *best_width = loop->wider_width;
    loop->wider_count = 0;
    discard_accepted_rounds(loop);
}

static bool had_idle_sibling(struct sample_loop *loop)
{
    const struct measurement_job *job = loop->job;
    if (!job->probes_sibling)
        return true;
    double width = measure_nop_width(loop);
    bool was_idle = loop->was_idle;
    update_best_width(loop, width);
    loop->was_idle =
        is_sibling_idle(width, get_known_nop_width(&job->core->cpu), job->cpu_state->cycle_calibration.best_nop_width);
    if (was_idle && loop->was_idle)
        return true;
    loop->busy_width_total += width;
    return false;
}

/* A kernel of unknown length, or with independent operations, does not qualify. */
static bool is_unaffected_by_sibling(struct sample_loop *loop)
{
    const struct measurement_job *job = loop->job;
    const struct kernel *kernel = job->kernel;
    struct sample_set *set = &loop->busy_set;
    if (job->mode->executes_once || job->has_markers || kernel->operations)
        return false;
    sample_set_convert_ticks(set);
    struct estimate cycles = sample_set_compute_estimate(set, set->estimate_column, SERIES_SHORT, AGGREGATE_MEDIAN);
    double executions = (double)job_count_executions(job);
    return is_undelayed_chain(cycles.value / executions, cycles.uncertainty / executions,
                              count_straight_line_instructions(kernel->body.bytes, kernel->body.size));
}

static void use_busy_rounds(struct sample_loop *loop)
{
    struct sample_set idle_set = loop->samples->set;
    loop->samples->set = loop->busy_set;
    loop->busy_set = idle_set;
    loop->busy_count += idle_set.count - loop->samples->set.count;
}

/* A sibling can also be too light for the probe, and then raises a kernel's cycles for some milliseconds at a time. The
 * rounds are taken again if they scatter, or if earlier ones were lower: the retry itself may lie within such a time.
 */
static bool restart_if_disturbed(struct sample_loop *loop)
{
    constexpr unsigned RESTARTS_MAX = 3;
    constexpr size_t BATCH_COUNT = 8;
    constexpr double UNCERTAINTY_MAX = 0.01;
    const struct measurement_job *job = loop->job;
    struct sample_set *set = &loop->samples->set;
    if (!job->probes_sibling || job->config->sample_count || set->count < PROBED_ROUNDS_MIN)
        return false;
    sample_set_convert_ticks(set);
    struct estimate cycles = sample_set_compute_estimate(set, set->estimate_column, SERIES_SHORT, AGGREGATE_MEDIAN);
    double excess = loop->restart_count ? MAX(cycles.value - loop->lowest_cycles - 2 * cycles.uncertainty, 0) : 0;
    loop->samples->level_shift = excess / MAX(cycles.value, 1);
    if (cycles.uncertainty + excess <= MAX(UNCERTAINTY_MAX * cycles.value, 2) ||
        loop->restart_count >= (job->core->sibling_wait_failed ? 1 : RESTARTS_MAX))
        return false;
    for (size_t i = 0; i < BATCH_COUNT; i++) {
        size_t first = i * set->count / BATCH_COUNT, column = set->estimate_column;
        struct paired_samples batch = { sample_set_get_series(set, column, SERIES_SHORT) + first,
                                        sample_set_get_series(set, column, SERIES_LONG) + first,
                                        set->count / BATCH_COUNT, set->steps[column] };
        double value = compute_estimate(&batch, AGGREGATE_MEDIAN, set->values).value;
        loop->lowest_cycles = i || loop->restart_count ? MIN(loop->lowest_cycles, value) : value;
    }
    loop->restart_count++;
    discard_accepted_rounds(loop);
    return true;
}

/* Called after a round with a busy sibling. Returns whether the pass ends here. */
static bool stop_waiting_for_sibling(struct sample_loop *loop)
{
    struct measurement_job *job = loop->job;
    struct pass_samples *samples = loop->samples;
    const struct sample_set *busy_set = &loop->busy_set;
    size_t count_min = job->config->sample_count ? busy_set->capacity : SLOW_ROUNDS_MIN;
    bool waits = !job->config->skips_sibling_wait;
    if (busy_set->count < count_min || (waits && !has_time_elapsed(loop, loop->start_tsc, SIBLING_RETRY_MICROSECONDS)))
        return false;
    bool has_waited =
        !waits || job->core->sibling_wait_failed || has_time_elapsed(loop, loop->start_tsc, SIBLING_WAIT_MICROSECONDS);
    if (!job->config->sample_count && samples->set.count >= PROBED_ROUNDS_MIN)
        return (has_waited || samples->set.count >= PROBED_ROUNDS) && !restart_if_disturbed(loop);
    if (!loop->chain_checked && is_unaffected_by_sibling(loop)) {
        use_busy_rounds(loop);
        return true;
    }
    loop->chain_checked = true;
    if (!has_waited)
        return false;

    double full_width = MAX(get_known_nop_width(&job->core->cpu), job->cpu_state->cycle_calibration.best_nop_width);
    samples->sibling_slowdown = MAX(1 - loop->busy_width_total / (double)loop->busy_count / full_width, 0.03);
    use_busy_rounds(loop);
    return true;
}

/* Returns whether the pass ends with this round, which took `ticks`. */
static bool add_round(struct sample_loop *loop, uint64_t ticks)
{
    if (had_idle_sibling(loop)) {
        store_round(&loop->samples->set, &loop->round);
        loop->accepted_ticks += ticks;
        return has_enough_rounds(loop) && !restart_if_disturbed(loop);
    }
    loop->busy_count++;

    /* A sibling that is stalled, as on a cache miss, leaves the full width to the probe but still halves the queues
     * that the core partitions. So idle rounds count only where they are the large majority. */
    size_t accepted_count = loop->samples->set.count;
    loop->interleaved_busy_count = accepted_count ? loop->interleaved_busy_count + 1 : 0;
    if (loop->interleaved_busy_count > INTERLEAVED_BUSY_ROUNDS + accepted_count / 4)
        discard_accepted_rounds(loop);
    if (loop->busy_set.count < loop->busy_set.capacity)
        store_round(&loop->busy_set, &loop->round);
    return stop_waiting_for_sibling(loop);
}

static bool warm_up_kernel(struct measurement_job *job)
{
    const struct measurement_config *config = job->config;
    struct window_sample sample;
    uint64_t start = cpu_read_tsc();
    uint64_t ticks = job->is_warmed_up || !job->is_timed
                         ? 0
                         : session_us_to_ticks(job->session, config->warm_up_ms * UINT64_C(1000));
    job->is_warmed_up = true;
    while (cpu_read_tsc() - start < ticks)
        if (!job_execute_window(job, ROLE_LONG, &sample))
            return false;
    for (unsigned round = 0; round < config->warm_up_samples; round++)
        for (enum window_role role = 0; role < ROLE_EVENT_PROBE_SHORT; role++)
            if (job->windows[role].entry && !job_execute_window(job, role, &sample))
                return false;
    return true;
}

static void mark_rejected_events(struct pass_samples *samples, const struct counting_context *counting)
{
    for (size_t i = 0; i < samples->pass->counter_count; i++)
        samples->rejected[FIRST_COUNTER_COLUMN + i] |= counting->active.counters[i].rejected;
    for (size_t i = 0; i < samples->pass->msr_event_count; i++)
        samples->rejected[counting_get_msr_column(counting, i)] |= counting->active.msr_event_rejected[i];
    samples->detects_smis = counting->smi_source != SMI_SOURCE_NONE;
}

/* An exact count has no step, although it too grows with the length of the delay loop. */
static void measure_steps(struct sample_loop *loop, enum window_kind kind)
{
    struct measurement_job *job = loop->job;
    struct sample_set *set = &loop->samples->set;
    const struct pass *pass = loop->samples->pass;
    (void)measure_resolution(job, kind, set->steps);
    for (size_t i = 0; i < pass->counter_count; i++)
        if (!job->timed_events[pass->counters[i].event_index])
            set->steps[FIRST_COUNTER_COLUMN + i] = 0;
    memcpy(loop->busy_set.steps, set->steps, sizeof set->steps);
}

static void prepare_time_slice(struct sample_loop *loop)
{
    struct measurement_job *job = loop->job;
    struct cycle_calibration *calibration = &job->cpu_state->cycle_calibration;
    if (job->has_reference &&
        (!calibration->timestamp || has_time_elapsed(loop, calibration->timestamp, RECALIBRATION_MICROSECONDS)))
        calibrate_reference_chains(calibration, &job->workspace->code_space, job->core);
    job_program_counters(job, loop->samples->pass);
    mark_rejected_events(loop->samples, &job->counting);
    loop->plan = job->plan;
    loop->plan.kind = job->counting.active.global_ctrl.msr ? job->plan.kind : WINDOW_READ;
    loop->plan.counters = job->counting.counters;
    if (job->is_timed && !loop->start_tsc)
        measure_steps(loop, loop->plan.kind);
    job_emit_windows(job, &loop->plan);
}

static void run_time_slice(void *argument)
{
    struct sample_loop *loop = argument;
    struct measurement_job *job = loop->job;
    const struct sample_set *set = &loop->samples->set;
    prepare_time_slice(loop);
    bool running = warm_up_kernel(job);
    uint64_t start = cpu_read_tsc(), round_start = start;
    loop->start_tsc = loop->start_tsc ? loop->start_tsc : start;
    loop->was_idle = job->is_slow; /* A round of a slow kernel is too costly to spend on the first probe. */
    while (running && take_round(job, set->steps, set->estimate_column, &loop->round)) {
        uint64_t now = cpu_read_tsc();
        loop->done = add_round(loop, now - round_start);
        round_start = now;
        if (job->varies_layout) {
            loop->plan.layout_variant = 1 + (unsigned)(set->count ? set->count : loop->busy_count) % LAYOUT_VARIANTS;
            job_emit_windows(job, &loop->plan);
        }
        running = !loop->done && !has_time_elapsed(loop, start, SLICE_MICROSECONDS);
    }
    loop->done = loop->done && probe_events(job, &loop->round);
    mark_rejected_events(loop->samples, &job->counting);
    counting_stop_pass(&job->counting);
}

static bool run_time_slices(struct sample_loop *loop)
{
    struct measurement_job *job = loop->job;
    const struct measurement_config *config = job->config;
    struct pass_samples *samples = loop->samples;
    size_t column_count = FIRST_COUNTER_COLUMN + samples->pass->counter_count + samples->pass->msr_event_count;
    size_t capacity = config->sample_count ? config->sample_count : job->is_timed ? TIMED_ROUNDS_MAX : EXACT_ROUNDS_MAX;
    if (!sample_set_allocate(&samples->set, column_count, capacity) ||
        (job->batch_size > 1 && !(loop->round.batch = malloc(column_count * sizeof *loop->round.batch))) ||
        (job->probes_sibling && !sample_set_allocate(&loop->busy_set, column_count, capacity)))
        return error_set(job->error, "not enough memory for %zu samples", capacity);
    loop->next_check = config->sample_count  ? config->sample_count
                       : job->probes_sibling ? PROBED_ROUNDS
                       : job->is_timed       ? TIMED_ROUNDS_MIN
                                             : EXACT_ROUNDS_MIN;
    while (!loop->done) {
        if (platform_is_cancelled())
            return error_set(job->error, "the measurement was cancelled");
        job->request->on_progress(job->request, job->kernel, samples->set.count);
        if (!job_run_on_cpu(job, job->plan.copies, job->plan.copies - job->extra_copies, run_time_slice, loop))
            return false;
    }
    return true;
}

/* After a long wait, the next ones are short for five times as long, so that waiting is a small part of a long plan. */
static void update_wait_state(const struct sample_loop *loop)
{
    struct measurement_job *job = loop->job;
    uint64_t now = cpu_read_tsc();
    if (!job->core->sibling_wait_failed && has_time_elapsed(loop, loop->start_tsc, SIBLING_WAIT_MICROSECONDS / 2))
        job->cpu_state->next_long_wait_tsc = now + 5 * (now - loop->start_tsc);
    job->core->sibling_wait_failed = now < job->cpu_state->next_long_wait_tsc;
}

bool collect_pass_samples(struct measurement_job *job, const struct pass *pass, enum time_criterion time_criterion,
                          struct pass_samples *samples)
{
    *samples = (struct pass_samples){ .pass = pass };
    struct sample_loop loop = { .job = job, .samples = samples, .time_criterion = time_criterion };
    job->discarded_count = 0;
    bool collected = run_time_slices(&loop);
    if (collected) {
        if (job->has_reference)
            sample_set_convert_ticks(&samples->set);
        job->discarded_count += (unsigned)loop.busy_count;
        samples->counted_columns = loop.round.counted_columns;
        if (job->probes_sibling && !job->config->skips_sibling_wait)
            update_wait_state(&loop);
    }
    sample_set_free(&loop.busy_set);
    free(loop.round.batch);
    return collected;
}
