#include "tools/sim/machine.h"

enum sim_control {
    PLATFORM_INFO,
    PERF_STATUS,
    PERF_CTL,
    THERM_STATUS,
    MISC_ENABLE,
    TEMPERATURE_TARGET,
    PREFETCH_CONTROL,
    ATOM_PREFETCH_0,
    ATOM_PREFETCH_1,
    MISC_PWR_MGMT,
    TURBO_RATIO_LIMIT,
    PACKAGE_THERM_STATUS,
    RAPL_POWER_UNIT,
    PM_ENABLE,
    HWP_CAPABILITIES,
    HWP_REQUEST,
    OFFCORE_RSP_0,
    OFFCORE_RSP_1,
    PEBS_ENABLE,
    PEBS_LD_LAT,
    PEBS_FRONTEND,
    AMD_PREFETCH_CONTROL,
    HWCR,
    PSTATE_LIMIT,
    PSTATE_CONTROL,
    PSTATE_STATUS,
    PSTATE_0,
    PSTATE_1,
    PSTATE_2,
    AMD_RAPL_POWER_UNIT,
    LS_CFG,
    DE_CFG,
    CONTROL_COUNT
};
static_assert((int)CONTROL_COUNT <= SIM_CONTROLS_MAX, "CONTROL_COUNT exceeds SIM_CONTROLS_MAX");

#define MISC_TURBO_DISABLE FLAG(38)
#define MISC_PREFETCHERS   (FLAG(9) | FLAG(19) | FLAG(37) | FLAG(39))
#define PERF_CTL_NO_TURBO  FLAG(32)
#define PWR_MGMT_OOB       FLAG(8)
#define HWCR_CPB_DIS       FLAG(25)
#define HWCR_IRPERF_EN     FLAG(30)
#define THERM_LOGS         0xAAAAULL
#define THERM_AT_55_C      (FLAG(31) | 45 << 16)

#define NEHALEM_ON UARCH_RANGE(NEHALEM, DARKMONT)

enum sim_cpuid_register { EAX = 1, ECX, EDX };
enum sim_control_flag { PACKAGE_SCOPE = 1, PMU_REGISTER = 2 };
enum { RATIO_MIN = 8, AMD_PSTATES = 3 };

static const struct sim_control_msr {
    uint32_t address, uarch_mask;
    uint64_t reset_value, writable;
    unsigned flags;
    struct {
        uint32_t leaf;
        enum sim_cpuid_register cpuid_register;
        unsigned bit;
    } cpuid_bit; /* the feature bit that enumerates the MSR */
} control_msrs[CONTROL_COUNT] = {
    [PLATFORM_INFO] = { 0xCE, NEHALEM_ON, .reset_value = 0 },
    [PERF_STATUS] = { 0x198, ANY_INTEL, .cpuid_bit = { 1, ECX, 7 } },
    [PERF_CTL] = { 0x199, ANY_INTEL, .writable = SPAN(15, 0) | PERF_CTL_NO_TURBO, .cpuid_bit = { 1, ECX, 7 } },
    [THERM_STATUS] = { 0x19C, ANY_INTEL, THERM_AT_55_C, THERM_LOGS, .cpuid_bit = { 6, EAX, 0 } },
    [MISC_ENABLE] = { 0x1A0, ANY_INTEL, 0x851889, 0x400C50009 | MISC_TURBO_DISABLE | MISC_PREFETCHERS,
                      .flags = PACKAGE_SCOPE },
    [TEMPERATURE_TARGET] = { 0x1A2, NEHALEM_ON, .reset_value = 100 << 16 },
    [PREFETCH_CONTROL] = { 0x1A4, NEHALEM_ON ^ SILVERMONT, .reset_value = 0 }, /* see get_prefetch_bits() */
    [ATOM_PREFETCH_0] = { 0x1320, UARCH_RANGE(GRACEMONT, DARKMONT), .writable = UINT64_MAX },
    [ATOM_PREFETCH_1] = { 0x1321, UARCH_RANGE(GRACEMONT, DARKMONT), .writable = UINT64_MAX },
    [MISC_PWR_MGMT] = { 0x1AA, NEHALEM_ON, .reset_value = 0 },
    [TURBO_RATIO_LIMIT] = { 0x1AD, NEHALEM_ON, .reset_value = 0 },
    [PACKAGE_THERM_STATUS] = { 0x1B1, ANY_INTEL, THERM_AT_55_C, THERM_LOGS, PACKAGE_SCOPE, { 6, EAX, 6 } },
    [RAPL_POWER_UNIT] = { 0x606, UARCH_RANGE(SANDY_BRIDGE, DARKMONT), .reset_value = 0xA0E03 },
    [PM_ENABLE] = { 0x770, ANY_INTEL, 0, FLAG(0), PACKAGE_SCOPE, { 6, EAX, 7 } },
    [HWP_CAPABILITIES] = { 0x771, ANY_INTEL, .cpuid_bit = { 6, EAX, 7 } },
    [HWP_REQUEST] = { 0x774, ANY_INTEL, 0x8000FF01, SPAN(42, 0), .cpuid_bit = { 6, EAX, 7 } },
    [OFFCORE_RSP_0] = { 0x1A6, NEHALEM_ON, 0, UINT64_MAX, .flags = PMU_REGISTER },
    [OFFCORE_RSP_1] = { 0x1A7, NEHALEM_ON, 0, UINT64_MAX, .flags = PMU_REGISTER },
    [PEBS_ENABLE] = { 0x3F1, ANY_INTEL, 0, UINT64_MAX, .flags = PMU_REGISTER },
    [PEBS_LD_LAT] = { 0x3F6, NEHALEM_ON, 0, SPAN(15, 0), .flags = PMU_REGISTER },
    [PEBS_FRONTEND] = { 0x3F7, UARCH_RANGE(SKYLAKE, COUGAR_COVE), 0, SPAN(22, 0), .flags = PMU_REGISTER },
    [AMD_PREFETCH_CONTROL] = { 0xC0000108, ANY_AMD, 0, SPAN(3, 0) | SPAN(9, 5), .cpuid_bit = { 0x80000021, EAX, 13 } },
    [HWCR] = { 0xC0010015, ANY_AMD, .reset_value = 0x9000011, .writable = SPAN(35, 1) },
    [PSTATE_LIMIT] = { 0xC0010061, ANY_AMD, (AMD_PSTATES - 1) << 4, .cpuid_bit = { 0x80000007, EDX, 7 } },
    [PSTATE_CONTROL] = { 0xC0010062, ANY_AMD, .writable = SPAN(2, 0), .cpuid_bit = { 0x80000007, EDX, 7 } },
    [PSTATE_STATUS] = { 0xC0010063, ANY_AMD, .cpuid_bit = { 0x80000007, EDX, 7 } },
    [PSTATE_0] = { 0xC0010064, ANY_AMD, .cpuid_bit = { 0x80000007, EDX, 7 } },
    [PSTATE_1] = { 0xC0010065, ANY_AMD, .cpuid_bit = { 0x80000007, EDX, 7 } },
    [PSTATE_2] = { 0xC0010066, ANY_AMD, .cpuid_bit = { 0x80000007, EDX, 7 } },
    [AMD_RAPL_POWER_UNIT] = { 0xC0010299, ANY_ZEN, 0xA1003, .cpuid_bit = { 0x80000007, EDX, 14 } },
    [LS_CFG] = { 0xC0011020, ANY_AMD, .writable = UINT64_MAX },
    [DE_CFG] = { 0xC0011029, ANY_AMD, .writable = UINT64_MAX },
};

/* Locked bits: a write to them is ignored without a fault. */
static const struct sim_control_lock {
    enum sim_lock lock;
    enum sim_control control;
    uint64_t bits;
} locks[] = {
    { LOCK_TURBO, MISC_ENABLE, MISC_TURBO_DISABLE },
    { LOCK_TURBO, PERF_CTL, PERF_CTL_NO_TURBO },
    { LOCK_TURBO, HWCR, HWCR_CPB_DIS },
    { LOCK_PSTATE, PERF_CTL, SPAN(15, 0) },
    { LOCK_PSTATE, HWP_REQUEST, UINT64_MAX },
    { LOCK_PSTATE, PSTATE_CONTROL, UINT64_MAX },
    { LOCK_PREFETCH, PREFETCH_CONTROL, UINT64_MAX },
    { LOCK_PREFETCH, ATOM_PREFETCH_0, UINT64_MAX },
    { LOCK_PREFETCH, ATOM_PREFETCH_1, UINT64_MAX },
    { LOCK_PREFETCH, AMD_PREFETCH_CONTROL, UINT64_MAX },
    { LOCK_PREFETCH, MISC_ENABLE, MISC_PREFETCHERS },
};

/* An lvalue: the package's or the core's copy of `control`, depending on its scope. */
#define CONTROL(core, control)                                                                                         \
    (control_msrs[control].flags & PACKAGE_SCOPE ? (core)->package->controls : (core)->controls)[control]

unsigned sim_controls_get_base_ratio(const struct sim_core *core)
{
    const struct sim_machine *machine = core->machine;
    double bus_hz = core->model.uarch == NEHALEM ? 4e8 / 3 : 1e8;
    double hz = machine->options.base_mhz ? (double)machine->options.base_mhz * 1e6 : machine->tsc_hz;
    return (unsigned)(hz / bus_hz + 0.5);
}

static unsigned get_max_ratio(const struct sim_core *core)
{
    double speed = core->machine->options.aperf_ratio,
           ratio = sim_controls_get_base_ratio(core) * (speed > 1 ? speed : 1);
    return ratio < 255 ? (unsigned)(ratio + 0.5) : 255;
}

/* The position of the ratio in IA32_PERF_CTL and IA32_PERF_STATUS. */
static unsigned get_ratio_shift(const struct sim_core *core)
{
    return core->model.uarch == NEHALEM ? 0 : 8;
}

/* P1 runs at three quarters of P0, and P2 at half. */
static double get_pstate_speed(unsigned pstate)
{
    return 1 - pstate / 4.0;
}

static uint64_t encode_pstate(const struct sim_core *core, unsigned pstate)
{
    double mhz = core->machine->tsc_hz / 1e6 * get_pstate_speed(pstate);
    if (core->model.uarch == ZEN5)
        return FLAG(63) | (uint64_t)(mhz / 5 + 0.5);
    if (core->model.uarch & ANY_ZEN)
        return FLAG(63) | 8 << 8 | (uint64_t)(mhz / 25 + 0.5);
    unsigned divisor_shift = mhz < 800 ? 2 : mhz < 1600;
    return FLAG(63) | divisor_shift << 6 | ((uint64_t)(mhz * (1 << divisor_shift) / 100 + 0.5) - 16) % 64;
}

void sim_controls_reset(struct sim_core *core, bool reset_package)
{
    const struct sim_options *options = &core->machine->options;
    uint64_t *controls = core->controls, base = sim_controls_get_base_ratio(core), max_ratio = get_max_ratio(core);
    for (unsigned i = 0; i < CONTROL_COUNT; i++)
        controls[i] = control_msrs[i].reset_value;
    controls[PLATFORM_INFO] = (uint64_t)RATIO_MIN << 40 | base << 8;
    controls[PERF_CTL] = max_ratio << get_ratio_shift(core);
    controls[MISC_PWR_MGMT] = options->pstates_out_of_band ? PWR_MGMT_OOB : 0;
    /* Xeon Phi has a core count in bits 7:1. */
    controls[TURBO_RATIO_LIMIT] = sim_model_is_knights(&core->model) ? max_ratio << 8 | 2 << 1 : max_ratio * 0x01010101;
    controls[HWP_CAPABILITIES] = max_ratio | base << 8 | RATIO_MIN << 16 | RATIO_MIN << 24;
    controls[PM_ENABLE] = options->hwp && (sim_model_get_leaf(&core->model, 6, 0).eax & FLAG(7));
    if (options->throttled)
        controls[THERM_STATUS] = controls[PACKAGE_THERM_STATUS] = FLAG(31) | SPAN(1, 0);
    if (core->model.uarch == SANDY_BRIDGE)
        controls[RAPL_POWER_UNIT] = 0xA1003;
    for (unsigned pstate = 0; pstate < AMD_PSTATES; pstate++)
        controls[PSTATE_0 + pstate] = encode_pstate(core, pstate);
    for (unsigned i = 0; reset_package && i < CONTROL_COUNT; i++)
        core->package->controls[i] = controls[i];
}

static unsigned get_current_pstate(const struct sim_core *core)
{
    unsigned requested = SLICE(CONTROL(core, PSTATE_CONTROL), 2, 0);
    return requested < AMD_PSTATES ? requested : AMD_PSTATES - 1;
}

static unsigned get_requested_ratio(const struct sim_core *core)
{
    if (CONTROL(core, MISC_PWR_MGMT) & PWR_MGMT_OOB)
        return get_max_ratio(core);
    uint64_t request = CONTROL(core, HWP_REQUEST);
    unsigned ratio = !CONTROL(core, PM_ENABLE) ? SLICE(CONTROL(core, PERF_CTL) >> get_ratio_shift(core), 7, 0)
                     : SLICE(request, 23, 16)  ? SLICE(request, 23, 16)
                                               : SLICE(request, 15, 8);
    return ratio > RATIO_MIN ? ratio : RATIO_MIN;
}

bool sim_controls_is_turbo_hidden(const struct sim_core *core)
{
    return CONTROL(core, MISC_ENABLE) & MISC_TURBO_DISABLE;
}

double sim_controls_get_speed(const struct sim_core *core)
{
    double speed = core->machine->options.aperf_ratio;
    if (get_current_pstate(core))
        speed = get_pstate_speed(get_current_pstate(core));
    else if (get_requested_ratio(core) < get_max_ratio(core))
        speed = (double)get_requested_ratio(core) / sim_controls_get_base_ratio(core);
    bool no_turbo = sim_controls_is_turbo_hidden(core) || (CONTROL(core, HWCR) & HWCR_CPB_DIS) ||
                    ((CONTROL(core, PERF_CTL) & PERF_CTL_NO_TURBO) && !CONTROL(core, PM_ENABLE));
    return no_turbo && speed > 1 ? 1 : speed;
}

bool sim_controls_is_irperf_enabled(const struct sim_core *core)
{
    return CONTROL(core, HWCR) & HWCR_IRPERF_EN;
}

static bool has_control_msr(const struct sim_core *core, enum sim_control control)
{
    const struct sim_control_msr *msr = &control_msrs[control];
    const struct sim_options *options = &core->machine->options;
    if (!(msr->uarch_mask & core->model.uarch) ||
        (msr->flags & PMU_REGISTER ? options->pmu_faults : options->aux_faults))
        return false;
    if ((control == HWP_CAPABILITIES || control == HWP_REQUEST) && !CONTROL(core, PM_ENABLE))
        return false;
    struct sim_leaf leaf = sim_model_get_leaf(&core->model, msr->cpuid_bit.leaf, 0);
    uint32_t registers[] = { UINT32_MAX, [EAX] = leaf.eax, [ECX] = leaf.ecx, [EDX] = leaf.edx };
    return registers[msr->cpuid_bit.cpuid_register] & FLAG(msr->cpuid_bit.bit);
}

/* The writable bits of MSR_PREFETCH_CONTROL. */
static uint64_t get_prefetch_bits(const struct sim_cpu_model *model)
{
    if (model->uarch & UARCH_RANGE(CRESTMONT, DARKMONT))
        return SPAN(8, 0) | (model->uarch == DARKMONT ? FLAG(12) : 0);
    if (model->uarch & UARCH_RANGE(GOLDEN_COVE, COUGAR_COVE))
        return SPAN(3, 0) | FLAG(5);
    if (model->uarch == GRACEMONT)
        return FLAG(0) | SPAN(5, 2);
    return model->uarch == GOLDMONT ? FLAG(0) | FLAG(2) : SPAN(3, 0);
}

static enum sim_msr_status write_control(struct sim_core *core, enum sim_control control, uint64_t value)
{
    uint64_t *storage = &CONTROL(core, control), writable = control_msrs[control].writable, locked_bits = 0;
    if (control == PREFETCH_CONTROL)
        writable = get_prefetch_bits(&core->model);
    if (control == THERM_STATUS || control == PACKAGE_THERM_STATUS)
        value = *storage & (value | ~THERM_LOGS | *storage << 1); /* 0 clears an inactive condition's log bit */
    if (control == PM_ENABLE)
        value |= *storage;
    if (!writable || ((value ^ *storage) & ~writable))
        return MSR_FAULT;
    for (const struct sim_control_lock *lock = locks; lock < locks + COUNT_OF(locks); lock++)
        if (lock->control == control && (core->machine->options.locks & FLAG(lock->lock)))
            locked_bits |= lock->bits;

    sim_clocks_update(core);
    bool irperf_was_enabled = sim_controls_is_irperf_enabled(core);
    *storage = (*storage & locked_bits) | (value & ~locked_bits);
    if (irperf_was_enabled != sim_controls_is_irperf_enabled(core))
        core->irperf_base += irperf_was_enabled ? core->instructions : -core->instructions;
    core->speed = sim_controls_get_speed(core);
    return MSR_DONE;
}

enum sim_msr_status sim_controls_access_msr(struct sim_core *core, struct sim_msr_access *access)
{
    for (enum sim_control control = 0; control < CONTROL_COUNT; control++) {
        if (control_msrs[control].address != access->address)
            continue;
        if (!has_control_msr(core, control))
            return MSR_FAULT;
        if (access->write)
            return write_control(core, control, access->value);
        core->controls[PSTATE_STATUS] = get_current_pstate(core);
        core->controls[PERF_STATUS] =
            (uint64_t)(uint8_t)(unsigned)(sim_controls_get_base_ratio(core) * core->speed + 0.5)
            << get_ratio_shift(core);
        return sim_msr_access_read_only(access, CONTROL(core, control));
    }
    return MSR_UNKNOWN;
}
