/* The `llc` command: references to the last-level cache, and misses. */
#include "bench/cli/control_options.h"
#include "bench/monitor/monitor.h"

/* Two CPUs that share the unit's counters would overwrite each other's configuration. */
static bool shares_llc_counters(const struct core *earlier, const struct core *core)
{
    const struct pmu_ops *unit = core->pmu.core_ops->llc_unit;
    return unit && unit->scope == PMU_SCOPE_L3_DOMAIN && earlier->l3_domain == core->l3_domain;
}

/* References are read before and after the misses, so that no interval has a miss without its reference. */
constexpr unsigned REFERENCES_AFTER = LLC_EVENT_COUNT;

static void read_llc_snapshot(struct monitor_state *state, struct monitor_snapshot *snapshot)
{
    const struct pmu_ops *unit = state->core->pmu.core_ops->llc_unit;
    for (unsigned i = 0; i <= REFERENCES_AFTER; i++)
        unit->read(&state->counting.active, i == REFERENCES_AFTER ? LLC_REFERENCES : i, &snapshot->values[i]);
}

static void close_llc_monitor(struct monitor_state *state)
{
    counting_stop_pass(&state->counting);
}

static bool open_llc_monitor(struct monitor_state *state, struct error *error)
{
    const struct core *core = state->core;
    const struct pmu_ops *unit = core->pmu.core_ops->llc_unit;
    struct pass pass = {};
    if (!unit)
        return error_set(error, "llc needs ring 0: boot the image, or count cache-misses with `run`");
    if (!unit->add_llc_events(&core->cpu, &core->pmu, &pass, &state->llc_labels, error))
        return false;
    counting_start_pass(&state->counting, nullptr, &core->pmu, &pass, 0);
    struct monitor_snapshot snapshot = {};
    read_llc_snapshot(state, &snapshot);
    if (snapshot.values[LLC_REFERENCES].width && snapshot.values[LLC_MISSES].width)
        return true;
    close_llc_monitor(state);
    return error_set(error, "%s on CPU %u: the PMU or the hypervisor rejected the last-level cache events", unit->name,
                     core->index);
}

static bool get_event_delta(const struct monitor_interval *interval, enum llc_event event, double *delta)
{
    struct monitor_snapshot end = *interval->after;
    end.values[LLC_REFERENCES] = end.values[REFERENCES_AFTER];
    return interval_get_delta(&(struct monitor_interval){ .before = interval->before, .after = &end }, event, delta);
}

/* A CPU need not count every miss as a reference, so `misses` can exceed `references`. */
static void add_cache_counts(struct record *record, double references, double misses)
{
    record_add_real(record, "references", references);
    record_add_real(record, "misses", misses);
    if (references > 0)
        record_add_real(record, "hit_percent", 100 * MAX(references - misses, 0) / references);
}

static bool log_llc_intervals(struct session *session, const struct monitor_interval *intervals, size_t count,
                              struct error *error)
{
    double total_references = 0, total_misses = 0;
    struct record record;
    for (const struct monitor_interval *interval = intervals; interval < intervals + count; interval++) {
        const struct core *core = interval->state->core;
        const struct llc_labels *labels = &interval->state->llc_labels;
        double references, misses, latency, requests;
        if (!get_event_delta(interval, LLC_REFERENCES, &references) || !get_event_delta(interval, LLC_MISSES, &misses))
            return error_set(error, "the counters of CPU %u could no longer be read", core->index);
        interval_begin_record(&record, "llc", core, interval);
        add_cache_counts(&record, references, misses);
        if (get_event_delta(interval, LLC_LATENCY_SUM, &latency) &&
            get_event_delta(interval, LLC_LATENCY_REQUESTS, &requests) && requests > 0) {
            record_add_real(&record, "miss_latency", labels->latency_factor * latency / requests);
            record_add_string(&record, "latency_unit", labels->latency_unit);
        }
        record_add_string(&record, "scope", labels->scope_name);
        if (core->capabilities.may_silence_events &&
            !(interval->after->values[LLC_REFERENCES].value && interval->after->values[LLC_MISSES].value))
            record_add_boolean(&record, "unverified", true);
        log_write(&session->log, &record);
        total_references += references;
        total_misses += misses;
    }
    if (count > 1) {
        interval_begin_record(&record, "llc", nullptr, intervals);
        add_cache_counts(&record, total_references, total_misses);
        log_write(&session->log, &record);
    }
    return true;
}

static bool monitor_llc(struct session *session, const struct invocation *invocation, const struct cpu_list *list,
                        struct error *error)
{
    static const struct monitor_ops ops = { shares_llc_counters, open_llc_monitor, read_llc_snapshot, close_llc_monitor,
                                            log_llc_intervals };
    return monitor_run(&ops, nullptr, session, invocation, list, error);
}

static bool execute_llc(struct session *session, const struct invocation *invocation, struct error *error)
{
    return run_with_controls(session, invocation, monitor_llc, error);
}

COMMAND(llc_command, .name = "llc", .summary = "Monitor last-level cache references, misses and miss latency",
        .example = "llc --interval 1000 --cpu all\nllc --load saxpy_pair", .validate = monitor_validate_options,
        .run = execute_llc);
