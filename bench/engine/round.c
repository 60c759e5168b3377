#include "bench/engine/round.h"

/* The cost of one transition in `column`. The two range calibration windows enter a range of 1 and 2 NOPs once. */
static double compute_transition_cost(const struct measurement_job *job, const struct window_sample *samples,
                                      size_t column)
{
    if (!job->windows[ROLE_TRANSITION_SHORT].entry)
        return 0;
    double shorter = (double)samples[ROLE_TRANSITION_SHORT].counts[column];
    double longer = (double)samples[ROLE_TRANSITION_LONG].counts[column];
    return job->has_markers ? (longer - shorter) / TRANSITION_COPIES : 2 * shorter - longer;
}

/* The TSC advances during preemption, so the difference of the two calls' CPU times replaces it. */
static void remove_preemption(struct window_sample *shorter, struct window_sample *longer)
{
    shorter->counts[COLUMN_TSC] = MIN(shorter->counts[COLUMN_TSC], shorter->call_result.cpu_ticks);
    longer->counts[COLUMN_TSC] = MAX(longer->call_result.cpu_ticks, shorter->call_result.cpu_ticks) -
                                 shorter->call_result.cpu_ticks + shorter->counts[COLUMN_TSC];
}

/* A counter that KVM has starved still advances by the instructions that KVM emulates, but equally in both windows. */
static void mark_counted_columns(const struct window_sample pair[2], size_t column_count, struct sample_round *round)
{
    for (size_t column = 0; column < column_count; column++)
        round->counted_columns |= pair[0].counts[column] != pair[1].counts[column] ? BIT(column) : 0;
}

bool probe_events(struct measurement_job *job, struct sample_round *round)
{
    struct window_sample pair[2];
    uint64_t counter_columns = make_low_mask((unsigned)job->counting.counters.count) << FIRST_COUNTER_COLUMN;
    if (!job->windows[ROLE_EVENT_PROBE_SHORT].entry || !(counter_columns & ~round->counted_columns))
        return true;
    if (!job_execute_window(job, ROLE_EVENT_PROBE_SHORT, &pair[0]) ||
        !job_execute_window(job, ROLE_EVENT_PROBE_LONG, &pair[1]))
        return false;
    mark_counted_columns(pair, FIRST_COUNTER_COLUMN + job->counting.counters.count, round);
    return true;
}

static bool probe_sibling(struct measurement_job *job, struct sample_round *round)
{
    struct window_sample sample;
    if (!job->probes_sibling)
        return true;
    if (!job_execute_window(job, ROLE_SIBLING_PROBE, &sample))
        return false;
    round->probe_ticks = MAX(round->probe_ticks, (double)sample.counts[COLUMN_TSC]);
    return true;
}

static bool execute_windows(struct measurement_job *job, struct window_sample samples[KERNEL_ROLE_COUNT],
                            struct sample_round *round)
{
    for (enum window_role role = 0; role < KERNEL_ROLE_COUNT; role++) {
        bool ends_sample = role == ROLE_SHORT && job->batch_size == 1;
        if ((job->windows[role].entry && !job_take_sample(job, role, &samples[role])) ||
            (ends_sample && !probe_sibling(job, round)))
            return false;
    }
    bool preempted = samples[ROLE_SHORT].call_result.disturbed || samples[ROLE_LONG].call_result.disturbed;
    if (preempted && job->is_slow)
        remove_preemption(&samples[ROLE_SHORT], &samples[ROLE_LONG]);
    round->preempted |= preempted;
    round->transition_count = samples[ROLE_LONG].transition_count - samples[ROLE_SHORT].transition_count;
    return true;
}

static void compute_values(const struct measurement_job *job, const struct window_sample *samples, size_t column,
                           double step, double values[SERIES_KIND_COUNT])
{
    double cost = compute_transition_cost(job, samples, column);
    values[SERIES_LONG] =
        (double)samples[ROLE_LONG].counts[column] - (double)samples[ROLE_LONG].transition_count * cost;
    values[SERIES_SHORT] =
        (double)samples[ROLE_SHORT].counts[column] - (double)samples[ROLE_SHORT].transition_count * cost;
    values[SERIES_EMPTY_CALL] = values[SERIES_SHORT];

    /* An empty function lasts as long as its return, which overlaps with the work of any other function. */
    if (job->windows[ROLE_DELAYED_CALL_SHORT].entry && step > 0)
        values[SERIES_SHORT] = 2 * (double)samples[ROLE_DELAYED_CALL_SHORT].counts[column] -
                               (double)samples[ROLE_DELAYED_CALL_LONG].counts[column];
}

static bool sample_kernel(struct measurement_job *job, const double *steps, size_t column_count,
                          struct sample_round *round)
{
    for (unsigned i = 0; i < job->batch_size; i++) {
        struct window_sample samples[KERNEL_ROLE_COUNT];
        if (!execute_windows(job, samples, round))
            return false;
        mark_counted_columns(samples, column_count, round);
        for (size_t column = 0; column < column_count; column++) {
            compute_values(job, samples, column, steps[column], round->values[column]);
            for (enum series_kind kind = 0; round->batch && kind < SERIES_KIND_COUNT; kind++)
                round->batch[column][kind][i] = round->values[column][kind];
            round->transition_totals[column] =
                (double)round->transition_count * compute_transition_cost(job, samples, column);
        }
    }
    for (size_t column = 0; column < column_count; column++) {
        for (enum series_kind kind = 0; round->batch && kind < SERIES_KIND_COUNT; kind++)
            round->values[column][kind] =
                compute_refined_median(round->batch[column][kind], job->batch_size, steps[column]);

        /* The variant is in every window of this round, and would otherwise show as a spread between rounds. */
        double offset = job->varies_layout ? round->values[column][SERIES_EMPTY_CALL] : 0;
        for (enum series_kind kind = 0; kind < SERIES_KIND_COUNT; kind++)
            round->values[column][kind] -= offset;
    }
    return true;
}

static bool sample_reference(struct measurement_job *job, struct sample_round *round)
{
    constexpr size_t SLOW_REPEAT_COUNT = 5; /* A slow kernel has too few rounds to filter out an interrupted chain. */
    double speeds[SLOW_REPEAT_COUNT];
    size_t count = job->is_slow ? SLOW_REPEAT_COUNT : 1;
    for (size_t i = 0; i < count; i++) {
        struct window_sample pair[2];
        if (!job_take_sample(job, ROLE_REFERENCE_SHORT, &pair[0]) ||
            !job_take_sample(job, ROLE_REFERENCE_LONG, &pair[1]))
            return false;
        speeds[i] = compute_cycles_per_tick(job->reference_cycles, pair);
    }
    round->cycles_per_tick = compute_order_statistics(speeds, count).median;
    return true;
}

bool take_round(struct measurement_job *job, const double *steps, size_t column_count, struct sample_round *round)
{
    round->preempted = false;
    round->cycles_per_tick = round->probe_ticks = 0;
    struct clock_reading before, after;
    bool by_aperf = !job->has_reference && read_core_clocks(&job->core->pmu.state.clocks, &before);
    if (!sample_kernel(job, steps, column_count, round))
        return false;
    if (by_aperf && read_core_clocks(&job->core->pmu.state.clocks, &after))
        round->cycles_per_tick = (double)(after.aperf - before.aperf) / (double)(after.tsc - before.tsc);
    return !job->has_reference ||
           (probe_sibling(job, round) && sample_reference(job, round) && probe_sibling(job, round));
}

void store_round(struct sample_set *set, const struct sample_round *round)
{
    size_t index = set->count++;
    for (size_t column = 0; column < set->estimate_column; column++) {
        for (enum series_kind kind = 0; kind < SERIES_KIND_COUNT; kind++)
            sample_set_get_series(set, column, kind)[index] = round->values[column][kind];
        set->transition_totals[column] = round->transition_totals[column];
    }
    sample_set_get_speeds(set)[index] = round->cycles_per_tick;
    set->transition_count = round->transition_count;
    set->preempted_count += round->preempted;
}
