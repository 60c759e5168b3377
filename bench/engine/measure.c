#include "bench/engine/measure.h"

#include <stdlib.h>

#include "bench/engine/calibrate.h"
#include "bench/engine/sample_loop.h"
#include "lib/text/string_utils.h"
#include "pmu/events/lookup.h"

struct measurement_context {
    struct measurement *measurement;
    struct measurement_job job;
    struct pass_samples samples;
};

static void add_frequency_stats(struct event_stats *stats, const struct measurement_context *context)
{
    constexpr double DRIFT_TOLERANCE = 0.02;
    const struct sample_set *set = &context->samples.set;
    size_t half = set->count / 2;
    struct order_statistics all = sample_set_summarize_speeds(set, 0, set->count);
    stats->mhz = all.median * (double)context->job.session->tsc_hz / 1e6;
    if (half < 2)
        return;
    /* A frequency change separates the medians of the two halves; one disturbed reading does not. */
    struct order_statistics early = sample_set_summarize_speeds(set, 0, half);
    struct order_statistics late = sample_set_summarize_speeds(set, set->count - half, half);
    stats->drift =
        compute_abs(late.median - early.median) > DRIFT_TOLERANCE * all.median + MAX(early.spread, late.spread);
}

/* Returns why a clock's estimate is no result, or nullptr. */
static const char *check_resolution(const struct measurement_context *context, size_t column,
                                    const struct estimate *estimate)
{
    const struct sample_set *set = &context->samples.set;
    constexpr double COARSE_STEP = 8;
    double step = set->steps[column];

    /* A counter that resolves single events can have a true 0; a clock cannot. */
    bool is_counter = column - FIRST_COUNTER_COLUMN < context->samples.pass->counter_count;
    double minimum =
        is_counter && step < COARSE_STEP ? -MAX(estimate->uncertainty, 1) : MIN(step, estimate->uncertainty);
    if (estimate->value <= minimum)
        return "it is below the resolution of the measurement";
    if (!context->job.extrapolates_call)
        return nullptr;
    struct estimate excess = sample_set_compute_estimate(set, column, SERIES_EMPTY_CALL, AGGREGATE_MEDIAN);
    bool return_overlaps = estimate->value - excess.value > MAX(estimate->uncertainty, 1);
    return return_overlaps && excess.value <= MAX(excess.uncertainty, 1)
               ? "the code takes no longer than an empty window or function, which hides its work: measure it in a loop"
               : nullptr;
}

/* The systematic error, which more samples do not reduce. */
static double compute_systematic_error(const struct measurement_context *context, size_t column, double value)
{
    constexpr double TRANSITION_OVERLAP = 0.2; /* A marker handler's first instructions overlap the kernel's last. */
    constexpr double EDGE_CYCLES = 5; /* The fences and reads at a window's edges depend on the code between them. */
    constexpr double PREEMPTION_COST = 0.03; /* Another process has used the caches. */
    const struct pass_samples *samples = &context->samples;
    const struct sample_set *set = &samples->set;
    double overlap = TRANSITION_OVERLAP * compute_abs(set->transition_totals[column]);
    if (context->job.is_short && !context->job.varies_layout)
        overlap += EDGE_CYCLES;
    return (set->steps[column] > 0 ? overlap : 0) +
           (2 * set->preempted_count >= set->count ? PREEMPTION_COST * value : 0) +
           (samples->sibling_slowdown + samples->level_shift) * value;
}

static struct event_stats compute_event_stats(const struct measurement_context *context, struct event_stats stats,
                                              size_t column, double scale, bool is_timed)
{
    const struct sample_set *set = &context->samples.set;
    struct estimate estimate = sample_set_compute_estimate(set, column, SERIES_SHORT, context->job.config->aggregate);
    if (set->steps[column] > 0)
        stats.unresolved_reason = check_resolution(context, column, &estimate);
    if (estimate.value < 0) { /* The kernel does not cause the event, and the short window had more of it. */
        estimate.uncertainty -= estimate.value;
        estimate.value = 0;
    }
    if (is_timed)
        estimate.uncertainty += compute_systematic_error(context, column, estimate.value);
    double executions = (double)job_count_executions(&context->job) / scale;
    stats.reading = (struct metric_value){ estimate.value / executions, MAX(estimate.minimum, 0) / executions,
                                           MAX(estimate.maximum, 0) / executions };
    stats.uncertainty = estimate.uncertainty / executions;
    stats.lower_bound = estimate.lower_bound / executions;
    stats.upper_bound = estimate.upper_bound / executions;
    stats.spread = estimate.spread / executions;
    stats.sibling_busy &= is_timed;
    stats.stable = estimate_is_stable(&estimate) && !stats.sibling_busy;
    return stats;
}

static struct event_stats *store_column_stats(struct measurement_context *context, struct event_stats pass_stats,
                                              size_t column, size_t event_index, double scale)
{
    const struct pass_samples *samples = &context->samples;
    struct event_stats *stats = &context->measurement->events[event_index];
    bool is_counter = column != COLUMN_TSC && column != samples->set.estimate_column;
    if (is_counter && samples->rejected[column]) {
        stats->error_message = "the PMU or the hypervisor rejected this event";
        return stats;
    }
    *stats = compute_event_stats(context, pass_stats, column, scale, context->job.timed_events[event_index]);
    stats->unverified =
        is_counter && context->job.core->capabilities.may_silence_events && !(samples->counted_columns & BIT(column));
    if (stats->unverified)
        stats->unresolved_reason = nullptr;
    struct paired_samples pairs = sample_set_get_pairs(&samples->set, column, SERIES_SHORT);
    context->job.request->on_samples(context->job.request, context->job.kernel, event_index, &pairs);
    return stats;
}

static void store_msr_event_stats(struct measurement_context *context, struct event_stats pass_stats)
{
    const struct measurement_job *job = &context->job;
    const struct pass *pass = context->samples.pass;
    for (size_t i = 0; i < pass->msr_event_count; i++) {
        const struct msr_event *msr_event = &pass->msr_events[i];
        double ticks =
            sample_set_compute_estimate(&context->samples.set, COLUMN_TSC, SERIES_SHORT, AGGREGATE_MEDIAN).value;
        size_t column = FIRST_COUNTER_COLUMN + pass->counter_count + i;
        struct event_stats *stats =
            store_column_stats(context, pass_stats, column, msr_event->event_index, msr_event->scale);
        if (job->has_markers || job->mode->uses_range_views)
            stats->error_message = "it is read around a whole sample, so it cannot follow markers or a range";
        else if (!stats->error_message && msr_event->low_resolution &&
                 ticks < (double)session_us_to_ticks(job->session, msr_event->target_microseconds / 2))
            stats->error_message = "the sample is too short for this MSR's update interval: make the kernel last 20 "
                                   "ms, or omit --unroll and --loop";
    }
}

static void store_time_stats(struct measurement_context *context, struct event_stats pass_stats)
{
    const struct evlist *evlist = context->job.request->evlist;
    if (context->job.is_timed)
        context->measurement->tsc = compute_event_stats(context, pass_stats, COLUMN_TSC, 1, true);
    for (size_t i = 0; i < evlist->event_count; i++) {
        enum event_source source = evlist->events[i].source;
        if (!source_is_time(source))
            continue;
        size_t column = source == SOURCE_TSC ? COLUMN_TSC : context->samples.set.estimate_column;
        struct event_stats *stats = store_column_stats(context, pass_stats, column, i, 1);
        stats->error_message = context->job.mode->tsc_error;
    }
}

static bool measure_pass(struct measurement_context *context, const struct pass *pass, bool is_first,
                         enum time_criterion time_criterion)
{
    struct pass_samples *samples = &context->samples;
    bool collected = collect_pass_samples(&context->job, pass, time_criterion, samples);
    if (collected) {
        struct event_stats pass_stats = { .sample_count = samples->set.count,
                                          .discarded_count = context->job.discarded_count,
                                          .detects_smis = samples->detects_smis,
                                          .sibling_busy = samples->sibling_slowdown > 0 };
        add_frequency_stats(&pass_stats, context);
        if (is_first)
            store_time_stats(context, pass_stats);
        for (size_t i = 0; i < pass->counter_count; i++)
            store_column_stats(context, pass_stats, FIRST_COUNTER_COLUMN + i, pass->counters[i].event_index, 1);
        store_msr_event_stats(context, pass_stats);
        context->measurement->transition_count = samples->set.transition_count;
    }
    sample_set_free(&samples->set);
    return collected;
}

/* A timed counter is the primary result, so the TSC beside it only has to be stable. */
static bool has_timed_counter(const struct measurement_job *job, const struct pass *pass)
{
    for (size_t i = 0; i < pass->counter_count; i++)
        if (job->timed_events[pass->counters[i].event_index])
            return true;
    return false;
}

static bool measure_job(struct measurement_context *context)
{
    const struct measure_request *request = context->job.request;
    const struct event_schedule *schedule = request->schedule;
    struct measurement_job *job = &context->job;
    bool estimates_cycles = false, has_time_event = false;
    for (size_t i = 0; i < request->evlist->event_count; i++) {
        estimates_cycles |= request->evlist->events[i].source == SOURCE_ESTIMATE;
        has_time_event |= source_is_time(request->evlist->events[i].source);
        job->is_timed |= job->timed_events[i];
    }
    for (size_t i = 0; i < request->evlist->metric_count; i++)
        job->counts_flops |= string_has_prefix(request->evlist->metrics[i].name, "flops");
    if (!job_open(job) || !calibrate_job(job))
        return false;

    bool reads_clock = job->is_timed && !job->mode->tsc_error;
    job->probes_sibling = reads_clock && !request->sibling_load && core_get_sibling_state(job->core) == SIBLING_UNKNOWN;
    job->has_reference =
        estimates_cycles || job->probes_sibling ||
        (reads_clock && !job->core->pmu.state.clocks.present && job->core->capabilities.has_real_timing);
    enum time_criterion time_criterion = !has_time_event ? TIME_IGNORED
                                         : !estimates_cycles && has_timed_counter(job, &schedule->passes[0])
                                             ? TIME_STABLE
                                             : TIME_CONVERGED;
    for (size_t i = 0; i < schedule->pass_count; i++)
        if (!measure_pass(context, &schedule->passes[i], i == 0, i == 0 ? time_criterion : TIME_IGNORED))
            return false;

    struct measurement *measurement = context->measurement;
    if (job->mode->uses_range_views && !measurement->transition_count)
        return error_set(job->error,
                         "--range %.80s never ran: if the compiler inlined it, mark the function [[gnu::noipa]]",
                         job->config->range);
    measurement->window = job->plan.kind;
    measurement->mode = job->mode;
    measurement->was_preempted = job->was_preempted;
    measurement->unroll = job->extra_copies;
    measurement->loop = MAX(job->plan.loop, 1);
    measurement->has_markers = job->has_markers;
    measurement->range_start = job->range.start;
    measurement->range_end = job->range.end;
    return true;
}

/* An event that an exact metric shares with another, as `instructions` with `ipc`, is exact. */
static void mark_timed_events(const struct evlist *evlist, bool *timed_events)
{
    for (unsigned marks_exact = 0; marks_exact < 2; marks_exact++)
        for (const struct metric *metric = evlist->metrics; metric < evlist->metrics + evlist->metric_count; metric++)
            for (size_t i = 0; i < metric->event_count && !metric->error_message; i++)
                if (is_deterministic_event(metric->name) == marks_exact)
                    timed_events[metric->event_indices[i]] = !marks_exact;
}

bool measure_kernel(const struct measure_request *request, const struct kernel *kernel, struct measurement *measurement,
                    struct error *error)
{
    size_t capacity = request->evlist->event_count + 1;
    *measurement = (struct measurement){ .events = calloc(capacity, sizeof(struct event_stats) + sizeof(bool)) };
    struct engine_state *engine = engine_get_state(request->session);
    if (!measurement->events || !engine)
        return error_set(error, "out of memory");
    bool *timed_events = (bool *)(measurement->events + capacity);
    mark_timed_events(request->evlist, timed_events);
    for (unsigned iterations_max = INT32_MAX;;) {
        struct measurement_context context = {
            .measurement = measurement,
            .job = { .request = request,
                     .session = request->session,
                     .core = request->core,
                     .kernel = kernel,
                     .config = request->config,
                     .iterations_max = iterations_max,
                     .mode = select_measurement_mode(request->config, kernel->flags & KERNEL_STATEFUL),
                     .workspace = &engine->workspace,
                     .cpu_state = &engine->cpus[request->core->index],
                     .error = error,
                     .timed_events = timed_events },
        };
        bool measured = measure_job(&context);
        job_close(&context.job);
        /* Code that advances a pointer can overrun its memory in a loop that calibration added: halve that loop. */
        if (measured || !context.job.page_faulted || !context.job.added_iterations)
            return measured;
        iterations_max = context.job.added_iterations / 2;
    }
}

void measurement_free(struct measurement *measurement)
{
    free(measurement->events);
    measurement->events = nullptr;
}
