/* RAPL energy counters. Intel SDM volume 3B, chapter 15; AMD's Processor Programming References. */
#include "pmu/drivers/shared_ops.h"

#define LEAF_80000007_EDX_RAPL BIT(14)

#define MSR_RAPL_POWER_UNIT     0x606
#define MSR_PKG_ENERGY_STATUS   0x611
#define MSR_PP0_ENERGY_STATUS   0x639
#define AMD_RAPL_PWR_UNIT       0xc0010299
#define AMD_CORE_ENERGY_STAT    0xc001029a
#define AMD_PKG_ENERGY_STAT     0xc001029b
#define RAPL_ENERGY_STATUS_UNIT BITS(12, 8)

#define MODELS_MICROJOULE_UNIT "\x37\x4a\x4c\x5a" /* Silvermont and Airmont clients. */

/* An energy MSR reads as 0 under a hypervisor, and for a domain that the CPU lacks. */
static void probe_rapl(const struct cpu_identity *cpu, struct pmu *pmu)
{
    static const uint32_t intel_msrs[] = { MSR_PKG_ENERGY_STATUS, MSR_PP0_ENERGY_STATUS };
    static const uint32_t amd_msrs[] = { AMD_PKG_ENERGY_STAT, AMD_CORE_ENERGY_STAT };
    struct cpu_sensors *sensors = &pmu->state.sensors;
    bool is_amd = cpu_is_amd_or_hygon(cpu);
    uint64_t units, value;
    if ((is_amd && !(read_cpuid_leaf(0x80000007, 0).edx & LEAF_80000007_EDX_RAPL)) ||
        !read_msr_safe(is_amd ? AMD_RAPL_PWR_UNIT : MSR_RAPL_POWER_UNIT, &units) ||
        !get_bit_field(RAPL_ENERGY_STATUS_UNIT, units))
        return;
    double power_of_two = (double)BIT(get_bit_field(RAPL_ENERGY_STATUS_UNIT, units));
    sensors->joules_per_unit = cpu_is_intel_model(cpu, MODELS_MICROJOULE_UNIT) ? power_of_two / 1e6 : 1 / power_of_two;
    sensors->cores_energy_scope = is_amd ? PMU_SCOPE_CORE : PMU_SCOPE_PACKAGE;
    for (enum energy_domain domain = 0; domain < ENERGY_DOMAIN_COUNT; domain++) {
        uint32_t address = (is_amd ? amd_msrs : intel_msrs)[domain];
        if (read_msr_safe(address, &value) && value)
            sensors->energy_msrs[domain] = address;
    }
}

/* The counter number is the energy domain. */
static uint64_t get_rapl_constraints(const struct pmu *pmu)
{
    const uint32_t *msrs = pmu->state.sensors.energy_msrs;
    return (msrs[ENERGY_PACKAGE] ? BIT(ENERGY_PACKAGE) : 0) | (msrs[ENERGY_CORES] ? BIT(ENERGY_CORES) : 0);
}

static bool accepts_energy_event(const struct pmu *pmu, const struct msr_event *event)
{
    const uint32_t *msrs = pmu->state.sensors.energy_msrs;
    return event->msr == msrs[ENERGY_PACKAGE] || event->msr == msrs[ENERGY_CORES];
}

const struct pmu_ops rapl_ops = {
    .name = "rapl",
    .scope = PMU_SCOPE_PACKAGE,
    .probe = probe_rapl,
    .get_constraints = get_rapl_constraints,
    .start_event = start_msr_event,
    .read = read_msr_event,
    .accepts_event = accepts_energy_event,
};
