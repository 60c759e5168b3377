#include "pmu/events/l3_events.h"

#include "pmu/cpu/pmu_registers.h"

enum { L3_COUNTER_WIDTH = 48 };

struct msr_event encode_l3_event(const struct cpu_identity *cpu, uint64_t config, unsigned counter)
{
    if (cpu->family < CPU_FAMILY_ZEN3)
        config |= L3_17H_SLICE_MASK | L3_17H_THREAD_MASK;
    else if (!(config & L3_THREAD_MASK))
        config |= L3_EN_ALL_SLICES | L3_EN_ALL_CORES | L3_THREAD_MASK;
    return (struct msr_event){
        .msr = CH_L3_PMC0 + 2 * counter,
        .width = L3_COUNTER_WIDTH,
        .scale = 1,
        .control_msr = CH_L3_PMC_CFG0 + 2 * counter,
        .control = config | EVTSEL_EN,
    };
}

const char *get_l3_unavailable_reason(const struct cpu_identity *cpu)
{
    if (!cpu_is_zen(cpu))
        return "this CPU has no L3 PMU";
    return cpu->under_hypervisor ? "the hypervisor hides the L3 PMU: boot on bare metal"
                                 : "the MSRs of the L3 PMU cannot be read: they need ring 0";
}
