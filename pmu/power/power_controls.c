#include "pmu/power/power_controls.h"

#include "pmu/cpu/clock.h"
#include "pmu/cpu/msr.h"
#include "pmu/cpu/pmu_registers.h"

#define LEAF_1_ECX_EIST             BIT(7)
#define LEAF_6_EAX_TURBO            BIT(1)
#define LEAF_6_EAX_HWP              BIT(7)
#define LEAF_80000007_EDX_HW_PSTATE BIT(7)
#define LEAF_80000007_EDX_CPB       BIT(9)

#define IA32_PERF_CTL             0x199
#define PERF_CTL_RATIO            BITS(15, 8)
#define PERF_CTL_RATIO_NEHALEM    BITS(7, 0)
#define PERF_CTL_IDA_DISENGAGE    BIT(32)
#define MISC_ENABLE_EIST          BIT(16)
#define MISC_ENABLE_TURBO_DISABLE BIT(38)
#define MSR_MISC_PWR_MGMT         0x1aa
#define MISC_PWR_MGMT_OUT_OF_BAND (BIT(8) | BIT(18))
#define MSR_TURBO_RATIO_LIMIT     0x1ad
#define TURBO_RATIO_ONE_CORE      BITS(7, 0)
#define TURBO_RATIO_KNIGHTS       BITS(15, 8)

#define IA32_PM_ENABLE        0x770
#define PM_ENABLE_HWP         BIT(0)
#define IA32_HWP_CAPABILITIES 0x771
#define HWP_HIGHEST           BITS(7, 0)
#define HWP_GUARANTEED        BITS(15, 8)
#define HWP_LOWEST            BITS(31, 24)
#define IA32_HWP_REQUEST      0x774
#define HWP_REQUEST_MINIMUM   BITS(7, 0)
#define HWP_REQUEST_MAXIMUM   BITS(15, 8)
#define HWP_REQUEST_DESIRED   BITS(23, 16)
#define HWP_REQUEST_PACKAGE   BIT(42)

#define AMD_HWCR           0xc0010015
#define HWCR_CPB_DIS       BIT(25)
#define AMD_PSTATE_CUR_LIM 0xc0010061
#define PSTATE_CUR_LIMIT   BITS(2, 0)
#define PSTATE_MAX_VAL     BITS(6, 4)
#define AMD_PSTATE_CTL     0xc0010062
#define PSTATE_CMD         BITS(2, 0)

static bool fill_msr_setting(struct msr_setting *setting, uint32_t address, uint64_t mask, uint64_t bits)
{
    *setting = (struct msr_setting){ address, mask, bits };
    return true;
}

/* Once HWP is on, IA32_PERF_CTL is ignored. */
static bool read_hwp_capabilities(uint64_t *capabilities)
{
    uint64_t pm_enable;
    return (read_cpuid_leaf(6, 0).eax & LEAF_6_EAX_HWP) && read_msr_safe(IA32_PM_ENABLE, &pm_enable) &&
           (pm_enable & PM_ENABLE_HWP) && read_msr_safe(IA32_HWP_CAPABILITIES, capabilities);
}

static bool check_speed_step(struct error *error)
{
    uint64_t misc_enable;
    return ((read_cpuid_leaf(1, 0).ecx & LEAF_1_ECX_EIST) && read_msr_safe(IA32_MISC_ENABLE, &misc_enable) &&
            (misc_enable & MISC_ENABLE_EIST)) ||
           error_set(error, "this CPU has no SpeedStep, or firmware has turned it off");
}

/* The models are those of Linux's intel_pstate_cpu_oob_ids: on others the bits mean something else. */
static bool check_in_band_control(const struct cpu_identity *cpu, struct error *error)
{
    enum { FAMILY_DIAMOND_RAPIDS = 0x13 };
    uint64_t value;
    bool is_xeon =
        cpu_is_intel_model(cpu, "\x4f\x56\x55\x6a\x8f\xcf\xad\xae\xaf\xb6\xdd") || cpu->family == FAMILY_DIAMOND_RAPIDS;
    if (is_xeon && read_msr_safe(MSR_MISC_PWR_MGMT, &value) && (value & MISC_PWR_MGMT_OUT_OF_BAND))
        return error_set(error,
                         "firmware controls P-states out of band (MSR 0x1aa is 0x%llx), so the CPU ignores requests: "
                         "set its hardware P-states to native mode or to disabled",
                         (unsigned long long)value);
    return true;
}

/* A voltage that is too low for the ratio would crash the machine. */
static bool check_ratio_needs_no_voltage(const struct cpu_identity *cpu, struct error *error)
{
    return !cpu_is_intel_model(cpu, MODELS_CORE2 MODELS_BONNELL MODELS_SILVERMONT) ||
           error_set(error,
                     "on this CPU a ratio in IA32_PERF_CTL needs a matching voltage, which pmuboot does not set");
}

static uint64_t get_ratio_field(const struct cpu_identity *cpu)
{
    return cpu_is_intel_model(cpu, MODELS_NEHALEM) ? PERF_CTL_RATIO_NEHALEM : PERF_CTL_RATIO;
}

static uint64_t get_max_turbo_ratio(const struct cpu_identity *cpu)
{
    uint64_t limits, field = cpu_is_intel_model(cpu, MODELS_KNIGHTS) ? TURBO_RATIO_KNIGHTS : TURBO_RATIO_ONE_CORE;
    return read_msr_safe(MSR_TURBO_RATIO_LIMIT, &limits) ? get_bit_field(field, limits) : 0;
}

static bool get_intel_turbo_setting(const struct cpu_identity *cpu, bool enable, struct msr_setting *setting,
                                    struct error *error)
{
    uint64_t misc_enable, capabilities;
    if (read_msr_safe(IA32_MISC_ENABLE, &misc_enable) && (misc_enable & MISC_ENABLE_TURBO_DISABLE))
        return enable ? error_set(error, "firmware has disabled turbo in IA32_MISC_ENABLE")
                      : fill_msr_setting(setting, IA32_MISC_ENABLE, 0, 0);
    if (!(read_cpuid_leaf(6, 0).eax & LEAF_6_EAX_TURBO))
        return error_set(error, "this CPU has no turbo, or a hypervisor hides it");
    if (!check_in_band_control(cpu, error))
        return false;
    if (read_hwp_capabilities(&capabilities))
        return fill_msr_setting(
            setting, IA32_HWP_REQUEST, HWP_REQUEST_MAXIMUM | HWP_REQUEST_PACKAGE,
            make_bit_field(HWP_REQUEST_MAXIMUM, get_bit_field(enable ? HWP_HIGHEST : HWP_GUARANTEED, capabilities)));
    if (!check_speed_step(error) || (enable && !check_ratio_needs_no_voltage(cpu, error)))
        return false;
    /* Turbo engages only if a ratio above the base ratio is requested, and firmware may have set a lower one. */
    uint64_t ratio = enable ? get_max_turbo_ratio(cpu) : 0, field = get_ratio_field(cpu);
    return fill_msr_setting(setting, IA32_PERF_CTL, PERF_CTL_IDA_DISENGAGE | (ratio ? field : 0),
                            enable ? make_bit_field(field, ratio) : PERF_CTL_IDA_DISENGAGE);
}

bool get_turbo_setting(const struct cpu_identity *cpu, bool enable, struct msr_setting *setting, struct error *error)
{
    if (!cpu_is_amd_or_hygon(cpu))
        return get_intel_turbo_setting(cpu, enable, setting, error);
    /* Erratum 1076: family 17h has boost even if CPUID does not report it. */
    if (!(read_cpuid_leaf(0x80000007, 0).edx & LEAF_80000007_EDX_CPB) &&
        (cpu->family != CPU_FAMILY_ZEN || cpu->under_hypervisor))
        return error_set(error, "this CPU has no boost, or a hypervisor hides it");
    return fill_msr_setting(setting, AMD_HWCR, HWCR_CPB_DIS, enable ? 0 : HWCR_CPB_DIS);
}

static bool check_pstate(uint64_t pstate, uint64_t min, uint64_t max, struct error *error)
{
    return (pstate >= min && pstate <= max) || error_set(error, "P-state %u is outside this CPU's range of %u to %u",
                                                         (unsigned)pstate, (unsigned)min, (unsigned)max);
}

bool get_pstate_setting(const struct cpu_identity *cpu, uint64_t pstate, struct msr_setting *setting,
                        struct error *error)
{
    uint64_t limits;
    if (cpu_is_amd_or_hygon(cpu)) {
        if (!(read_cpuid_leaf(0x80000007, 0).edx & LEAF_80000007_EDX_HW_PSTATE) ||
            !read_msr_safe(AMD_PSTATE_CUR_LIM, &limits))
            return error_set(error, "this CPU has no P-state control, or a hypervisor hides it");
        return check_pstate(pstate, get_bit_field(PSTATE_CUR_LIMIT, limits), get_bit_field(PSTATE_MAX_VAL, limits),
                            error) &&
               fill_msr_setting(setting, AMD_PSTATE_CTL, PSTATE_CMD, pstate);
    }
    if (!check_in_band_control(cpu, error))
        return false;
    if (read_hwp_capabilities(&limits))
        return check_pstate(pstate, get_bit_field(HWP_LOWEST, limits), get_bit_field(HWP_HIGHEST, limits), error) &&
               fill_msr_setting(setting, IA32_HWP_REQUEST,
                                HWP_REQUEST_MINIMUM | HWP_REQUEST_MAXIMUM | HWP_REQUEST_DESIRED | HWP_REQUEST_PACKAGE,
                                pstate | make_bit_field(HWP_REQUEST_MAXIMUM, pstate) |
                                    make_bit_field(HWP_REQUEST_DESIRED, pstate));
    if (!check_speed_step(error) || !check_ratio_needs_no_voltage(cpu, error))
        return false;
    if (!read_msr_safe(MSR_PLATFORM_INFO, &limits))
        return error_set(error, "cannot read the P-state range from MSR_PLATFORM_INFO (0xce)");
    uint64_t turbo_ratio = get_max_turbo_ratio(cpu), field = get_ratio_field(cpu);
    return check_pstate(pstate, get_bit_field(PLATFORM_INFO_MIN_RATIO, limits),
                        MAX(turbo_ratio, get_bit_field(PLATFORM_INFO_BASE_RATIO, limits)), error) &&
           fill_msr_setting(setting, IA32_PERF_CTL, field, make_bit_field(field, pstate));
}
