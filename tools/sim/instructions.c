#include "tools/sim/machine.h"

/* QEMU accepts every MSR address, but no CPU has one outside these ranges. QEMU handles KVM's and Hyper-V's. */
static bool is_in_msr_range(uint32_t address)
{
    return address < 0x4000 || address >> 28 == 4 || (address & ~(uint32_t)(FLAG(16) | SPAN(13, 0))) == 0xC0000000;
}

static enum sim_msr_status access_pmu(struct sim_core *core, struct sim_msr_access *access)
{
    struct sim_counters *counters = &core->counters;
    bool faults = core->machine->options.pmu_faults;
    /* With `msrs=fault`, a read without side effects tests whether the address belongs to the PMU. */
    struct sim_msr_access probe = { .address = access->address };
    if (faults)
        access = &probe;

    enum sim_msr_status status = sim_intel_access_msr(counters, access);
    if (status == MSR_UNKNOWN)
        status = sim_amd_access_msr(counters, access);
    if (status == MSR_UNKNOWN)
        status = sim_l3_access_msr(core, access);
    if (status == MSR_UNKNOWN)
        return status;
    if (faults)
        return MSR_FAULT;

    uint64_t signals = 0;
    for (unsigned i = 0; i < SIM_GENERAL_MAX; i++)
        signals |= counters->counter[i].signals;
    sim_machine_require_detail(core->machine, signals & ON_CACHE ? DETAIL_MEMORY : DETAIL_BLOCKS);
    if (access->write)
        sim_counters_update(counters);
    return status;
}

enum sim_msr_status sim_core_access_msr(struct sim_core *core, struct sim_msr_access *access)
{
    if (!is_in_msr_range(access->address))
        return MSR_FAULT;
    sim_core_flush_counts(core);
    enum sim_msr_status status = sim_clocks_access_msr(core, access);
    pthread_mutex_lock(&core->machine->lock);
    if (status == MSR_UNKNOWN)
        status = access_pmu(core, access);
    if (status == MSR_UNKNOWN)
        status = sim_controls_access_msr(core, access);
    pthread_mutex_unlock(&core->machine->lock);
    sim_core_update_tracing(core);
    return status;
}

bool sim_core_read_pmc(struct sim_core *core, uint32_t index, bool pce, uint64_t *value)
{
    const struct sim_counters *counters = &core->counters;
    bool allowed = !(counters->context & CONTEXT_USER) || (pce && !HAS_DEFECT(PCE_DENIED)) || HAS_DEFECT(PCE_IGNORED);
    if (!allowed || core->machine->options.pmu_faults)
        return false;
    sim_core_flush_counts(core);

    bool present;
    if (core->model.uarch & ANY_INTEL)
        present = sim_intel_read_pmc(counters, index, value);
    else if ((present = index < SIM_GENERAL_MAX && (counters->present & FLAG(index))))
        *value = sim_counters_read(counters, index);
    else
        present = sim_l3_read_pmc(core, index, value);

    if (!present)
        *value = 0;
    else if (HAS_DEFECT(RDPMC_MISMATCH) && index == core->machine->options.defect_counter)
        *value = (uint32_t)*value;
    sim_counters_count_emulated(&core->counters);
    return present || HAS_DEFECT(ABSENT_READABLE);
}

struct sim_leaf sim_core_execute_cpuid(const struct sim_core *core, sim_native_cpuid *native, void *vcpu, uint32_t leaf,
                                       uint32_t subleaf)
{
    struct sim_leaf result = sim_cpuid_get_leaf(&core->model, native, vcpu, leaf, subleaf);
    if (leaf == 6 && sim_controls_is_turbo_hidden(core))
        result.eax &= ~(uint32_t)FLAG(1);
    return result;
}
