#include "pmu/drivers/pmu_ops.h"

/* An MSR event belongs to the first unit that accepts it; msr_ops, the last, takes the rest. */
static const struct pmu_ops *const msr_units[] = { &amd_l3_ops, &rapl_ops, &msr_ops };

const struct pmu_ops *get_native_core_ops(const struct cpu_identity *cpu)
{
    return cpu_is_amd_or_hygon(cpu) ? &amd_core_ops : &intel_core_ops;
}

void pmu_probe_units(const struct pmu_ops *core_ops, const struct cpu_identity *cpu, struct pmu *pmu)
{
    core_ops->probe(cpu, pmu);
    pmu->core_ops = core_ops;
    for (size_t i = 0; i < ARRAY_LENGTH(msr_units); i++)
        msr_units[i]->probe(cpu, pmu);
}

/* MSR events start in the order of the pass and share one journal, because a user's writes can name any MSR. */
void pmu_start_pass(struct active_pass *active)
{
    const struct pmu *pmu = active->pmu;
    pmu->core_ops->start(active);
    for (size_t i = 0; i < active->pass->msr_event_count; i++) {
        const struct msr_event *event = &active->pass->msr_events[i];
        const struct pmu_ops *const *unit = msr_units;
        while (unit < &msr_units[ARRAY_LENGTH(msr_units) - 1] &&
               !((*unit)->get_constraints(pmu) && (*unit)->accepts_event(pmu, event)))
            unit++;
        active->msr_event_units[i] = *unit;
        active->msr_event_rejected[i] = !(*unit)->start_event(event, &active->msr_event_journal);
    }
}

void pmu_stop_pass(struct active_pass *active)
{
    msr_restore_values(&active->msr_event_journal);
    active->pmu->core_ops->stop(active);
}
