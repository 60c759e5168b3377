/* Intel's architectural core PMU, versions 1 to 6. Zhaoxin has the same registers. */
#include "pmu/cpu/pmu_registers.h"
#include "pmu/drivers/counter_msrs.h"
#include "pmu/drivers/shared_ops.h"
#include "pmu/events/arch_events.h"
#include "pmu/events/validate.h"

#define LEAF_1_ECX_PDCM BIT(15)

/* Firmware can hide every CPUID leaf above 2, including the PMU's leaf 0xA. */
static void enumerate_without_cpuid_limit(const struct cpu_identity *cpu, struct pmu *pmu)
{
    struct msr_journal journal = {};
    if (msr_save_and_update_bits(&journal, IA32_MISC_ENABLE, MISC_ENABLE_LIMIT_CPUID_MAXVAL, 0))
        *pmu = enumerate_pmu(cpu);
    msr_restore_values(&journal);
}

static void probe_intel_core(const struct cpu_identity *cpu, struct pmu *pmu)
{
    uint64_t value;
    if (cpu->vendor == VENDOR_INTEL && cpu_read_cpuid(0, 0).eax <= 3)
        enumerate_without_cpuid_limit(cpu, pmu);
    pmu->state.has_smi_count_msr = cpu->vendor == VENDOR_INTEL && read_msr_safe(MSR_SMI_COUNT, &value);
    if (pmu->caps.kind == PMU_INTEL)
        pmu->caps.full_width_writes = pmu->caps.version >= 6 || ((read_cpuid_leaf(1, 0).ecx & LEAF_1_ECX_PDCM) &&
                                                                 read_msr_safe(IA32_PERF_CAPABILITIES, &value) &&
                                                                 (value & PERF_CAPABILITIES_FW_WRITE));
    bool has_instructions = pmu->caps.architectural_events & BIT(ARCH_INSTRUCTIONS);
    probe_core_counters(&intel_core_ops, pmu, has_instructions ? EVENT_INSTRUCTIONS : INTEL_EVENT_CORE_CYCLES);
}

/* Errata AAK100, AAP53 and BD53: a newly programmed event can miscount unless these four events have run first. */
static void run_reset_sequence(struct active_pass *active)
{
    static const uint64_t event_selects[] = { 0x4300b5, 0x4300d2, 0x4300b1, 0x4300b1 };
    const struct pmu *pmu = active->pmu;
    uint64_t programmed = 0;
    FOR_EACH_BIT (counter, pmu->caps.enumerated & ~pmu->state.reserved & make_low_mask(ARRAY_LENGTH(event_selects)))
        if (msr_save_and_write(&active->journal, counter_get_value_msr(pmu, counter), 0) &&
            msr_save_and_write(&active->journal, counter_get_control_msr(pmu, counter), event_selects[counter]))
            programmed |= BIT(counter);
    write_msr_safe(active->global_ctrl.msr, active->global_ctrl.disable_value | programmed);
    write_msr_safe(active->global_ctrl.msr, active->global_ctrl.disable_value);
    FOR_EACH_BIT (counter, programmed)
        write_msr_safe(counter_get_control_msr(pmu, counter), 0);
}

static void start_intel_counters(struct active_pass *active)
{
    start_core_counters(active, active->pmu->caps.needs_reset_sequence ? run_reset_sequence : nullptr);
}

static enum smi_source add_intel_smi_event(const struct pmu *pmu, struct pass *)
{
    return pmu->state.has_smi_count_msr ? SMI_SOURCE_MSR : SMI_SOURCE_NONE;
}

static uint64_t read_intel_smi_count(const struct active_pass *)
{
    uint64_t count;
    return read_msr_safe(MSR_SMI_COUNT, &count) ? count : 0;
}

static bool add_intel_llc_events(const struct cpu_identity *cpu, const struct pmu *pmu, struct pass *pass,
                                 struct llc_labels *labels, struct error *error)
{
    static const uint64_t configs[] = { INTEL_EVENT_LLC_REFERENCES, INTEL_EVENT_LLC_MISSES };
    uint64_t free_mask = pmu->state.usable & GENERAL_COUNTERS;
    if (!pmu->state.usable)
        return error_set(error, "%s", pmu_get_unavailable_reason(cpu, pmu));
    if (~pmu->caps.architectural_events & (BIT(ARCH_LLC_REFERENCES) | BIT(ARCH_LLC_MISSES)) ||
        count_set_bits(free_mask) < ARRAY_LENGTH(configs))
        return error_set(error,
                         "the CPU lacks the architectural last-level cache events, or 2 usable general counters");
    for (size_t i = 0; i < ARRAY_LENGTH(configs); i++, free_mask &= free_mask - 1) {
        if (pmu_is_event_disabled(pmu, configs[i]))
            return error_set(error, "the events of the last-level cache failed the self-test");
        pass->counters[pass->counter_count++] =
            (struct counter_config){ .counter = find_first_bit(free_mask), .config = configs[i], .rings = RINGS_ALL };
    }
    *labels = (struct llc_labels){ .scope_name = "core" };
    return true;
}

const struct pmu_ops intel_core_ops = {
    .name = "intel_core",
    .scope = PMU_SCOPE_THREAD,
    .probe = probe_intel_core,
    .get_constraints = get_usable_counters,
    .start = start_intel_counters,
    .stop = stop_core_counters,
    .read = read_core_counter,
    .check = check_core_counters,
    .add_smi_event = add_intel_smi_event,
    .read_smi_count = read_intel_smi_count,
    .llc_unit = &intel_core_ops,
    .add_llc_events = add_intel_llc_events,
};
