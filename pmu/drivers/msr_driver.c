/* Free-running MSRs: APERF, MPERF, the thermal status, and any MSR that the user names. */
#include "pmu/drivers/shared_ops.h"
#include "pmu/events/msr_events.h"

bool start_msr_event(const struct msr_event *event, struct msr_journal *journal)
{
    uint32_t address;
    uint64_t value;
    for (const char *cursor = event->writes; cursor && *cursor;)
        if (!parse_msr_write(&cursor, &address, &value) || !msr_save_and_write(journal, address, value))
            return false;
    if (event->control_msr &&
        !(msr_save_and_write(journal, event->control_msr, event->control) &&
          read_msr_safe(event->control_msr, &value) && (uint32_t)value == (uint32_t)event->control))
        return false;
    return read_msr_safe(event->msr, &value);
}

bool read_msr_event(const struct active_pass *active, size_t index, struct counter_value *value)
{
    uint64_t raw_value;
    if (index >= active->pass->msr_event_count || active->msr_event_rejected[index] ||
        !read_msr_safe(active->pass->msr_events[index].msr, &raw_value))
        return false;
    *value = (struct counter_value){ raw_value, active->pass->msr_events[index].width };
    return true;
}

static void probe_free_running_msrs(const struct cpu_identity *cpu, struct pmu *pmu)
{
    pmu->state.clocks = probe_core_clocks(cpu);
    probe_thermal_sensor(cpu, &pmu->state.sensors);
}

const struct pmu_ops msr_ops = {
    .name = "msr",
    .scope = PMU_SCOPE_THREAD,
    .probe = probe_free_running_msrs,
    .start_event = start_msr_event,
    .read = read_msr_event,
};
