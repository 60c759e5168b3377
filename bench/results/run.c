#include "bench/results/run.h"

#include "bench/results/expect.h"
#include "bench/results/memory_node.h"
#include "bench/results/rep_strings.h"
#include "bench/results/system_state.h"
#include "lib/math/statistics.h"
#include "lib/text/string_utils.h"
#include "pmu/events/lookup.h"

struct kernel_result {
    const struct run_context *run;
    const struct kernel *kernel;
    struct measurement measurement;
};

void run_log_start(struct run_context *run, const struct kernel *kernel)
{
    struct record record;
    init_record(&record, "start");
    record_add_string(&record, "kernel", kernel->name);
    record_add_count(&record, "cpu", run->core->index);
    record_add_string(&record, "compiler", run->compiler);
    record_add_string(&record, "flags", run->compiler_flags);
    if (run->config.timeout_ms)
        record_add_string(&record, "watchdog", platform_prepare_watchdog(run->core->index, run->config.timeout_ms));
    log_write(&run->session->log, &record);
}

/* A metric has the sample statistics of its worst event. Fails if it has no value. */
static bool compute_metric_stats(const struct metric *metric, const struct event_stats *events,
                                 struct event_stats *stats)
{
    struct metric_value readings[METRIC_EVENTS_MAX], quartiles[METRIC_EVENTS_MAX], extremes[METRIC_EVENTS_MAX];
    struct metric_value intervals[METRIC_EVENTS_MAX];
    bool any_unverified = false, all_unverified = true;
    *stats = events[metric->event_indices[0]];
    for (size_t i = 0; i < metric->event_count; i++) {
        const struct event_stats *event = &events[metric->event_indices[i]];
        double median = event->reading.median;
        readings[i] = event->reading;
        quartiles[i] = (struct metric_value){ median, median - event->spread / 2, median + event->spread / 2 };
        extremes[i] = (struct metric_value){ median, event->lower_bound, event->upper_bound };
        intervals[i] = (struct metric_value){ median, median - event->uncertainty, median + event->uncertainty };
        stats->sibling_busy |= event->sibling_busy;
        stats->error_message = stats->error_message ? stats->error_message : event->error_message;
        stats->sample_count = MIN(stats->sample_count, event->sample_count);
        stats->discarded_count = MAX(stats->discarded_count, event->discarded_count);
        stats->stable &= event->stable;
        stats->detects_smis &= event->detects_smis;
        stats->drift |= event->drift;
        any_unverified |= event->unverified;
        all_unverified &= event->unverified;
    }
    struct metric_value quartile_range, bounds, interval;
    if (metric->event_count > 1) /* A sum or a ratio has a value even if one term is unresolved. */
        stats->unresolved_reason = nullptr;
    if (stats->error_message || stats->unresolved_reason || !evaluate_metric(metric, intervals, &interval) ||
        !evaluate_metric(metric, readings, &stats->reading) || !evaluate_metric(metric, quartiles, &quartile_range) ||
        !evaluate_metric(metric, extremes, &bounds))
        return false;
    stats->spread = quartile_range.maximum - quartile_range.minimum;
    stats->uncertainty = (interval.maximum - interval.minimum) / 2;
    stats->lower_bound = bounds.minimum;
    stats->upper_bound = bounds.maximum;
    stats->unverified = all_unverified || (any_unverified && stats->reading.median == 0);
    return true;
}

static const char *get_sibling_name(const struct run_context *run, const struct event_stats *stats)
{
    static const char *const names[] = { "none", "parked", "busy", "unknown" };
    return names[run->sibling_load || stats->sibling_busy ? SIBLING_BUSY : core_get_sibling_state(run->core)];
}

static void add_condition_fields(struct record *record, const struct kernel_result *result,
                                 const struct event_stats *stats)
{
    const struct run_context *run = result->run;
    const struct measurement *measurement = &result->measurement;
    record_add_count(record, "samples", stats->sample_count);
    record_add_count(record, "discarded", stats->discarded_count);
    record_add_boolean(record, "stable", stats->stable);
    record_add_string(record, "smi",
                      !stats->detects_smis                      ? "unchecked"
                      : run->core->capabilities.has_hidden_host ? "guest-only"
                                                                : "checked");
    record_add_string(record, "sibling", get_sibling_name(run, stats));
    record_add_string(record, "window", measurement->window == WINDOW_GATE ? "gate" : "read");
    if (!measurement->mode->executes_once) {
        record_add_count(record, "unroll", measurement->unroll);
        record_add_count(record, "loop", measurement->loop);
    }
    record_add_count(record, "ring", run->core->capabilities.has_ring0 ? run->config.ring : 3);
    record_add_count(record, "cpu", run->core->index);
    record_add_string(record, "core_type", cpu_get_core_type_name(&run->core->cpu));
    add_memory_node_field(record, run->core);
    if (run->session->log.plan_line)
        record_add_count(record, "line", run->session->log.plan_line);
    if (stats->mhz > 0)
        record_add_count(record, "mhz", (uint64_t)(stats->mhz + 0.5));
    if (stats->drift)
        record_add_boolean(record, "drift", true);
    if (stats->unverified)
        record_add_boolean(record, "unverified", true);
}

static bool get_declared_count(const struct kernel_result *result, const char *event, uint64_t *count)
{
    const struct kernel *kernel = result->kernel;
    bool is_instructions = string_find_token("instructions instructions:u instructions:k", event) >= 0;
    *count = is_instructions ? kernel->instructions : kernel->branches;
    return (kernel->flags & KERNEL_COUNTS_KNOWN) && !result->measurement.mode->uses_range_views &&
           !(kernel->flags & KERNEL_MAY_TRAP && strchr(event, ':')) &&
           (is_instructions || string_find_token("branches branches:u branches:k branch-instructions", event) >= 0);
}

/* Each interrupt adds to a count, and only the image on bare hardware can keep all of them out of a long window. */
static void check_declared_count(const struct kernel_result *result, const struct metric *metric,
                                 const struct event_stats *stats, uint64_t expected)
{
    constexpr double INTERRUPT_FRACTION = 1e-5;
    const struct run_context *run = result->run;
    bool has_interrupts = run->core->capabilities.is_preemptible || run->core->capabilities.may_silence_events;
    double excess = stats->reading.median - (double)expected;
    double tolerance = has_interrupts && excess > 0 ? INTERRUPT_FRACTION * (double)result->kernel->instructions : 0;
    if (compute_abs(excess) <= tolerance + stats->uncertainty)
        return;
    struct record record;
    init_record(&record, "check");
    record_add_formatted(&record, "name", "%s/%s/declared", result->kernel->name, metric->name);
    record_add_string(&record, "verdict", "fail");
    record_add_count(&record, "expected", expected);
    record_add_real(&record, "seen", stats->reading.median);
    record_add_string(&record, "message", "The count differs from the kernel's known count: run selftest");
    record_add_count(&record, "cpu", run->core->index);
    log_write(&run->session->log, &record);
}

static void add_derived_fields(struct record *record, const struct kernel_result *result, const struct metric *metric,
                               const struct event_stats *stats)
{
    const struct run_context *run = result->run;
    double value = stats->reading.median, executions = (double)(result->measurement.unroll * result->measurement.loop);
    if (run->evlist.events[metric->event_indices[0]].source == SOURCE_TSC && run->session->tsc_hz)
        record_add_real(record, "ns", value * 1e9 / (double)run->session->tsc_hz);
    if (result->kernel->operations && metric->unit && string_equals_nocase(metric->unit, "core cycles"))
        record_add_real(record, "per_operation", value / (double)result->kernel->operations);
    else if (result->kernel->operations && metric->unit &&
             (string_equals_nocase(metric->unit, "ticks") || string_equals_nocase(metric->unit, "ref cycles")))
        record_add_count(record, "operations", result->kernel->operations);
    if (result->measurement.has_markers)
        record_add_real(record, "pauses", (double)result->measurement.transition_count / executions);
    if (run->config.verbose && !metric->formula.is_ratio) {
        record_add_real(record, "total", value * executions);
        record_add_real(record, "total_lowest", stats->lower_bound * executions);
        record_add_real(record, "total_highest", stats->upper_bound * executions);
    }
}

static void log_metric(const struct kernel_result *result, const struct metric *metric)
{
    struct log *log = &result->run->session->log;
    const struct kernel *kernel = result->kernel;
    struct event_stats stats;
    if (!compute_metric_stats(metric, result->measurement.events, &stats)) {
        if (stats.error_message)
            log_event_error(log, kernel->name, metric->name, stats.error_message);
        else
            log_note(log, "%s: %s has no value, because %s", kernel->name, metric->name,
                     stats.unresolved_reason ? stats.unresolved_reason : "its denominator is 0");
        return;
    }
    struct record record;
    init_record(&record, "result");
    record_add_string(&record, "kernel", kernel->name);
    record_add_string(&record, "region", kernel->region);
    record_add_string(&record, "range", result->run->config.range);
    record_add_string(&record, "event", metric->name);
    record_add_real(&record, "value", stats.reading.median);
    record_add_string(&record, "unit", metric->unit);
    uint64_t expected;
    bool is_declared = get_declared_count(result, metric->name, &expected);
    if (is_declared)
        record_add_count(&record, "expected", expected);
    record_add_real(&record, "uncertainty", stats.uncertainty);
    record_add_real(&record, "spread", stats.spread);
    record_add_real(&record, "min", stats.reading.minimum);
    record_add_real(&record, "max", stats.reading.maximum);
    add_derived_fields(&record, result, metric, &stats);
    add_condition_fields(&record, result, &stats);
    record_add_string(&record, "errata", metric->errata);
    log_write(log, &record);
    if (is_declared && !(kernel->flags & KERNEL_MAY_TRAP))
        check_declared_count(result, metric, &stats, expected);
}

static void log_range(const struct kernel_result *result)
{
    const struct evlist *evlist = &result->run->evlist;
    char disturbed[RECORD_STRING_MAX + 2] = "";
    for (const struct metric *metric = evlist->metrics; metric < evlist->metrics + evlist->metric_count; metric++)
        if (!metric->error_message && !is_deterministic_event(metric->name))
            string_append_format(disturbed, sizeof disturbed, "%s%s", *disturbed ? "," : "", metric->name);
    struct record record;
    init_record(&record, "range");
    record_add_string(&record, "kernel", result->kernel->name);
    record_add_string(&record, "range", result->run->config.range);
    record_add_hex(&record, "start", result->measurement.range_start);
    record_add_hex(&record, "end", result->measurement.range_end);
    record_add_count(&record, "crossings", 2 * result->measurement.transition_count);
    record_add_string(&record, "disturbed", *disturbed ? disturbed : "none");
    log_write(&result->run->session->log, &record);
}

static bool find_metric_value(const void *context, const char *event, double *value)
{
    const struct kernel_result *result = context;
    const struct evlist *evlist = &result->run->evlist;
    struct event_stats stats;
    for (const struct metric *metric = evlist->metrics; metric < evlist->metrics + evlist->metric_count; metric++) {
        if (!metric->error_message && string_equals_nocase(metric->name, evlist_get_result_name(evlist, event)) &&
            compute_metric_stats(metric, result->measurement.events, &stats) && !stats.unverified && stats.stable) {
            *value = stats.reading.median;
            return true;
        }
    }
    return false;
}

static const char *find_event_name(const struct evlist *evlist, size_t event_index)
{
    for (size_t i = 0; i < evlist->metric_count; i++)
        for (size_t j = 0; j < evlist->metrics[i].event_count; j++)
            if (evlist->metrics[i].event_indices[j] == event_index)
                return evlist->metrics[i].name;
    return nullptr;
}

static void log_samples(const struct measure_request *request, const struct kernel *kernel, size_t event_index,
                        const struct paired_samples *samples)
{
    const char *name = request->config->verbose ? find_event_name(request->evlist, event_index) : nullptr;
    for (size_t round = 0; name && round < samples->count && !platform_is_cancelled(); round++) {
        struct record record;
        init_record(&record, "sample");
        record_add_string(&record, "kernel", kernel->name);
        record_add_string(&record, "event", name);
        record_add_count(&record, "round", round + 1);
        record_add_real(&record, "short", samples->short_values[round]);
        record_add_real(&record, "long", samples->long_values[round]);
        log_write(&request->session->log, &record);
    }
}

static void log_progress_if_due(const struct measure_request *request, const struct kernel *kernel, size_t sample_count)
{
    constexpr uint64_t INTERVAL_MICROSECONDS = 5000000;
    struct session *session = request->session;
    if (cpu_read_tsc() - session->log.last_write_tsc > session_us_to_ticks(session, INTERVAL_MICROSECONDS))
        log_progress(&session->log, sample_count, request->config->sample_count, kernel->name);
}

static struct measure_request build_measure_request(const struct run_context *run, const struct evlist *evlist,
                                                    const struct event_schedule *schedule)
{
    return (struct measure_request){ run->session, run->core, run->sibling_load,   &run->config,
                                     evlist,       schedule,  log_progress_if_due, log_samples };
}

void run_kernel(struct run_context *run, const struct kernel *kernel)
{
    struct log *log = &run->session->log;
    const struct evlist *evlist = &run->evlist;
    struct kernel_result result = { .run = run, .kernel = kernel };
    struct measure_request request = build_measure_request(run, evlist, &run->schedule);
    struct error error;
    if (kernel->flags & KERNEL_FROM_USER)
        run_log_start(run, kernel);
    system_state_protect(kernel);
    bool measured = measure_kernel(&request, kernel, &result.measurement, &error);
    system_state_restore(log);
    if (measured) {
        rep_strings_check_counts(run, &result.measurement);
        if (result.measurement.mode->note)
            log_note(log, "%s %s", kernel->name, result.measurement.mode->note);
        if (result.measurement.mode->uses_range_views)
            log_range(&result);
        for (size_t i = 0; i < evlist->metric_count && !platform_is_cancelled(); i++)
            if (!evlist->metrics[i].error_message)
                log_metric(&result, &evlist->metrics[i]);
        if (run->expectations)
            expect_check_results(log, kernel->name, run->core->index, run->expectations, kernel->operations,
                                 find_metric_value, &result);
    } else {
        log_error(log, kernel->name, "%s", error.message);
    }
    measurement_free(&result.measurement);
}

bool run_measure_time(struct run_context *run, const struct kernel *kernel, struct kernel_timing *timing,
                      struct error *error)
{
    struct evlist evlist = create_evlist(&run->core->cpu, &run->core->pmu, run->evlist.active_rings);
    struct event_schedule schedule = {};
    struct measurement measurement = {};
    struct measure_request request = build_measure_request(run, &evlist, &schedule);
    timing->event = evlist_get_best_clock(&evlist);
    bool measured = evlist_parse_events(&evlist, timing->event, error) && schedule_events(&schedule, &evlist, error) &&
                    measure_kernel(&request, kernel, &measurement, error) &&
                    (!measurement.events->error_message ||
                     error_set(error, "%s: %s", timing->event, measurement.events->error_message));
    if (measured) {
        timing->reading = measurement.events->reading;
        timing->is_disturbed =
            measurement.events->sibling_busy || (measurement.was_preempted && kernel->setup_once.size);
        timing->nanoseconds = measurement.tsc.reading.median * 1e9 / (double)run->session->tsc_hz;
    }
    measurement_free(&measurement);
    free_event_schedule(&schedule);
    free_evlist(&evlist);
    return measured;
}
