/* The core PMU of AMD and Hygon: legacy, extended and PerfMonV2. */
#include "pmu/cpu/pmu_registers.h"
#include "pmu/drivers/shared_ops.h"
#include "pmu/events/arch_events.h"

static void probe_amd_core(const struct cpu_identity *cpu, struct pmu *pmu)
{
    probe_core_counters(&amd_core_ops, pmu, EVENT_INSTRUCTIONS);

    /* Tests whether a merged event on counters 0 and 1 starves another counter. Every Zen has unit mask 0x0f. */
    const uint64_t pair = BITS(1, 0), others = pmu->state.usable & ~pair;
    const uint64_t flops = AMD_EVENT_FLOPS | make_bit_field(EVTSEL_UMASK, 0x0f);
    struct pass pass = { .counter_count = 1, .counters = { { .config = flops, .rings = RINGS_ALL, .merged = true } } };
    if (cpu_is_zen(cpu) && (pmu->state.usable & pair) == pair &&
        find_advancing_counters(&amd_core_ops, pmu, pass, EVENT_INSTRUCTIONS, others) != others)
        pmu->state.merge_needs_third_counter = true;
}

static void start_amd_counters(struct active_pass *active)
{
    if (active->pmu->caps.lfence_needs_de_cfg)
        (void)!msr_save_and_update_bits(&active->journal, AMD_DE_CFG, DE_CFG_LFENCE_SERIALIZE, DE_CFG_LFENCE_SERIALIZE);
    start_core_counters(active, nullptr);
}

/* AMD has no MSR that counts SMIs, so the SMI event takes a counter if one is free. */
static enum smi_source add_amd_smi_event(const struct pmu *pmu, struct pass *pass)
{
    uint64_t free_mask = pass_get_free_counters(pass, pmu);
    if (!free_mask)
        return SMI_SOURCE_NONE;
    pass->counters[pass->counter_count++] = (struct counter_config){ .counter = find_first_bit(free_mask),
                                                                     .config = AMD_EVENT_SMIS_RECEIVED,
                                                                     .rings = RINGS_ALL };
    return SMI_SOURCE_COUNTER;
}

static uint64_t read_amd_smi_count(const struct active_pass *active)
{
    struct counter_value count;
    return read_core_counter(active, active->pass->counter_count - 1, &count) ? count.value : 0;
}

const struct pmu_ops amd_core_ops = {
    .name = "amd_core",
    .scope = PMU_SCOPE_THREAD,
    .probe = probe_amd_core,
    .get_constraints = get_usable_counters,
    .start = start_amd_counters,
    .stop = stop_core_counters,
    .read = read_core_counter,
    .check = check_core_counters,
    .add_smi_event = add_amd_smi_event,
    .read_smi_count = read_amd_smi_count,
    .llc_unit = &amd_l3_ops,
};
