#include "pmu/drivers/counter_msrs.h"

#include "pmu/cpu/pmu_registers.h"

static bool has_v6_msr_aliases(const struct pmu *pmu)
{
    return pmu->caps.kind == PMU_INTEL && pmu->caps.version >= 6;
}

uint32_t counter_get_control_msr(const struct pmu *pmu, unsigned counter)
{
    if (counter_is_fixed(counter))
        return IA32_FIXED_CTR_CTRL;
    if (pmu->caps.kind == PMU_INTEL)
        return has_v6_msr_aliases(pmu) ? IA32_PMC_GP0_CFG_A + IA32_PMC_STRIDE * counter : IA32_PERFEVTSEL0 + counter;
    return pmu->caps.kind == PMU_AMD_LEGACY ? AMD_PERF_LEGACY_CTL0 + counter : AMD_PERF_CTL0 + 2 * counter;
}

uint64_t counter_get_control_mask(unsigned counter)
{
    if (!counter_is_fixed(counter))
        return UINT64_MAX;
    return make_low_mask(FIXED_CTRL_BITS) << (FIXED_CTRL_BITS * (counter - FIRST_FIXED_COUNTER));
}

uint64_t counter_encode_control(const struct counter_config *config)
{
    bool user = config->rings & RINGS_USER;
    bool kernel = config->rings & RINGS_KERNEL;
    if (!counter_is_fixed(config->counter))
        return config->config | EVTSEL_EN | (user ? EVTSEL_USR : 0) | (kernel ? EVTSEL_OS : 0) |
               (config->interrupt ? EVTSEL_INT : 0);
    return make_bit_field(counter_get_control_mask(config->counter),
                          (user ? FIXED_CTRL_USR : 0) | (kernel ? FIXED_CTRL_OS : 0) |
                              (config->config & EVTSEL_ANY ? FIXED_CTRL_ANY : 0) |
                              (config->interrupt ? FIXED_CTRL_PMI : 0));
}

uint32_t counter_get_value_msr(const struct pmu *pmu, unsigned counter)
{
    if (counter_is_fixed(counter)) {
        unsigned index = counter - FIRST_FIXED_COUNTER;
        return has_v6_msr_aliases(pmu) ? IA32_PMC_FX0_CTR + IA32_PMC_STRIDE * index : IA32_FIXED_CTR0 + index;
    }
    if (has_v6_msr_aliases(pmu))
        return IA32_PMC_GP0_CTR + IA32_PMC_STRIDE * counter;
    if (pmu->caps.kind == PMU_INTEL)
        return (pmu->caps.full_width_writes ? IA32_A_PMC0 : IA32_PMC0) + counter;
    return pmu->caps.kind == PMU_AMD_LEGACY ? AMD_PERF_LEGACY_CTR0 + counter : AMD_PERF_CTR0 + 2 * counter;
}

uint32_t counter_get_rdpmc_index(unsigned counter)
{
    return counter_is_fixed(counter) ? RDPMC_FIXED + counter - FIRST_FIXED_COUNTER : counter;
}

struct global_msrs pmu_get_global_msrs(const struct pmu *pmu)
{
    if (pmu->caps.kind == PMU_INTEL)
        return (struct global_msrs){ IA32_PERF_GLOBAL_CTRL, IA32_PERF_GLOBAL_STATUS, IA32_PERF_GLOBAL_OVF_CTRL };
    return (struct global_msrs){ AMD_PERF_CNTR_GLOBAL_CTL, AMD_PERF_CNTR_GLOBAL_STATUS,
                                 AMD_PERF_CNTR_GLOBAL_STATUS_CLR };
}
