#include "bench/engine/window_run.h"

#include <string.h>

static uint64_t compute_marker_total(const struct marker_sums *sums)
{
    return sums->low + (sums->high << 32);
}

void window_execute(const struct memory_region *code_space, const struct window *window, struct call_request call,
                    struct window_sample *sample)
{
    struct window_data *data = code_space_get_data(code_space);
    struct marker_readings *markers = &data->markers;
    markers->was_last[MARKER_KIND_RESUME] = 1;
    call.entry = window->entry;
    sample->call_result = platform_call_code(&call);
    memset(sample->counts, 0, (FIRST_COUNTER_COLUMN + window->counters.count) * sizeof *sample->counts);

    sample->transition_count = markers->count[MARKER_KIND_PAUSE] + sample->call_result.range_entry_count;
    sample->markers_unpaired = markers->repeat_count || markers->was_last[MARKER_KIND_PAUSE];
    sample->counter_decreased = false;
    FOR_EACH_COLUMN(column, COLUMN_TSC, window->counters)
    {
        const struct column_readings *values = &data->columns[column];
        uint64_t mask = column == COLUMN_TSC
                            ? UINT64_MAX
                            : make_low_mask(window->counters.active->counters[column - FIRST_COUNTER_COLUMN].width);
        sample->counter_decreased |= (values->after & mask) < (values->before & mask);
        uint64_t count = values->after - values->before;
        /* The 64-bit reads enclose the window, so they exceed the inner 32-bit reads by less than 2^32. */
        if (window->kind == WINDOW_READ && column != COLUMN_TSC)
            count -= (uint32_t)(count - (values->inner_after - values->inner_before));
        count -= compute_marker_total(&markers->sums[column][MARKER_KIND_RESUME]) -
                 compute_marker_total(&markers->sums[column][MARKER_KIND_PAUSE]);
        sample->counts[column] = count & mask;
    }
    if (markers->count[MARKER_KIND_PAUSE] | markers->count[MARKER_KIND_RESUME] | sample->markers_unpaired)
        memset(markers, 0, sizeof *markers);
}

void counting_start_pass(struct counting_context *counting, const struct memory_region *code_space,
                         const struct pmu *pmu, const struct pass *pass, enum ring_filter rings)
{
    counting->code_space = code_space;
    counting->last_nmi_count = platform_get_nmi_count();
    counting->pass = *pass;
    for (size_t i = 0; rings && i < pass->counter_count; i++)
        counting->pass.counters[i].rings = rings;
    counting->traps_overflow = code_space && pass->counter_count &&
                               (!pmu->caps.has_global_ctrl || pmu->selftest.global_status_disabled) &&
                               platform_enable_overflow_nmi();
    for (size_t i = 0; counting->traps_overflow && i < pass->counter_count; i++)
        counting->pass.counters[i].interrupt = true;
    const struct pmu_ops *core_ops = pmu->core_ops;
    counting->smi_source = core_ops->add_smi_event ? core_ops->add_smi_event(pmu, &counting->pass) : SMI_SOURCE_NONE;

    counting->active = (struct active_pass){ .pmu = pmu, .pass = &counting->pass };
    pmu_start_pass(&counting->active);
    counting->counters = (struct window_counters){ &counting->active, pass->counter_count };
    if (counting->smi_source == SMI_SOURCE_COUNTER && counting->active.counters[pass->counter_count].rejected)
        counting->smi_source = SMI_SOURCE_NONE;
}

void counting_stop_pass(struct counting_context *counting)
{
    pmu_stop_pass(&counting->active);
}

uint64_t counting_read_smi_count(const struct counting_context *counting)
{
    const struct active_pass *active = &counting->active;
    return counting->smi_source == SMI_SOURCE_NONE ? 0 : active->pmu->core_ops->read_smi_count(active);
}

static void read_msr_events(struct active_pass *active, struct counter_value values[PASS_MSR_EVENTS_MAX])
{
    for (size_t i = 0; i < active->pass->msr_event_count; i++)
        if (!active->msr_event_units[i]->read(active, i, &values[i]))
            active->msr_event_rejected[i] = true;
}

enum sample_status counting_take_sample(struct counting_context *counting, const struct window *window,
                                        struct call_request call, struct window_sample *sample)
{
    uint64_t smi_count = counting_read_smi_count(counting);
    struct counter_value before[PASS_MSR_EVENTS_MAX] = {}, after[PASS_MSR_EVENTS_MAX] = {};
    read_msr_events(&counting->active, before);
    window_execute(counting->code_space, window, call, sample);
    read_msr_events(&counting->active, after);
    for (size_t i = 0; i < counting->pass.msr_event_count; i++)
        sample->counts[counting_get_msr_column(counting, i)] =
            (after[i].value - before[i].value) & make_low_mask(after[i].width);
    if (sample->call_result.status != CALL_RETURNED)
        return SAMPLE_ABORTED;

    bool disturbed = sample->call_result.disturbed || counting_read_smi_count(counting) != smi_count;
    if (counting->traps_overflow && platform_get_nmi_count() != counting->last_nmi_count) {
        counting->last_nmi_count = platform_get_nmi_count();
        (void)!platform_enable_overflow_nmi();
    }
    enum counter_status status = counting->active.pmu->core_ops->check(&counting->active);
    if (status == COUNTERS_REPROGRAMMED)
        return SAMPLE_REPROGRAMMED;
    if (disturbed)
        return SAMPLE_DISTURBED;
    if (status == COUNTERS_OVERFLOWED)
        return SAMPLE_WRAPPED;
    return sample->counter_decreased  ? SAMPLE_REPROGRAMMED
           : sample->markers_unpaired ? SAMPLE_MARKERS_UNPAIRED
                                      : SAMPLE_VALID;
}
