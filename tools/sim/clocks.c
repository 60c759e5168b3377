/* The TSC; APERF, MPERF and RAPL, which follow real time; IRPERF and the SMI count. */
#include "tools/sim/machine.h"

#include <string.h>

#define MSR_SMI_COUNT       0x34
#define IA32_MPERF          0xE7
#define IA32_APERF          0xE8
#define AMD_MPERF_READ_ONLY 0xC00000E7 /* followed by the read-only APERF */
#define AMD_IRPERF          0xC00000E9
#define IA32_TSC_AUX        0xC0000103

#define INTEL_RAPL (UARCH_RANGE(SANDY_BRIDGE, DARKMONT))

static const struct sim_rapl_domain {
    uint32_t address, uarch_mask;
    double power_fraction; /* of the package's power */
} domains[] = {
    { 0x611, INTEL_RAPL, 1 },   { 0x639, INTEL_RAPL, 0.5 },     { 0x619, 0, 0 }, { 0x641, 0, 0 }, { 0x64D, 0, 0 },
    { 0xC001029B, ANY_ZEN, 1 }, { 0xC001029A, ANY_ZEN, 0.125 },
};

/* On clients from Skylake and Tremont on, MPERF runs at the base frequency, which need not be the TSC's. */
static bool mperf_follows_base(const struct sim_cpu_model *model)
{
    static const uint8_t servers[] = { 0x55, 0x6A, 0x6C, 0x8F, 0xCF, 0xAD, 0xAE, 0x86, 0xAF, 0xB6, 0xDD };
    return model->uarch & (UARCH_RANGE(SKYLAKE, COUGAR_COVE) | UARCH_RANGE(TREMONT, DARKMONT)) &&
           !memchr(servers, (int)model->model_number, sizeof servers);
}

static uint64_t draw_random(struct sim_core *core)
{
    return core->jitter_seed = core->jitter_seed * 6364136223846793005 + 1442695040888963407;
}

static uint64_t round_down_to_step(uint64_t ticks, double step)
{
    return step > 1 ? (uint64_t)((double)(uint64_t)((double)ticks / step) * step) : ticks;
}

uint64_t sim_clocks_advance(struct sim_core *core, uint64_t cycles)
{
    double ticks = core->reference_fraction + (double)cycles / core->speed;
    double step = core->machine->options.reference_step;
    uint64_t start = core->tsc;
    core->tsc += (uint64_t)ticks;
    core->reference_fraction = ticks - (double)(uint64_t)ticks;
    return round_down_to_step(core->tsc, step) - round_down_to_step(start, step);
}

/*
 * A measurement reads the TSC with two instructions, and must see the simulated cycles between them. A delay loop
 * polls one instruction, and must see real time, which the timers and the other cores follow.
 */
uint64_t sim_clocks_read_tsc(struct sim_core *core, uint64_t rip, bool simulate)
{
    sim_core_flush_counts(core);
    if (!core->tsc_read_rip || core->tsc_read_rip == rip) {
        uint64_t now = core->machine->read_ticks();
        /* Waiting keeps the TSC monotonic after code that was simulated faster than real time. */
        while (now < core->tsc_last_read)
            now = core->machine->read_ticks();
        /* The host's TSC may have the same step, which would start every measurement at the same phase. */
        double phase = (double)(draw_random(core) >> 48) / 65536 * core->machine->options.tsc_step;
        core->tsc = now + (uint64_t)phase;
    }
    core->tsc_last_read = core->tsc;
    core->tsc_read_rip = simulate ? rip : 0;
    if (simulate)
        sim_machine_require_detail(core->machine, DETAIL_BLOCKS);
    sim_core_update_tracing(core);
    return round_down_to_step(core->tsc, core->machine->options.tsc_step);
}

void sim_clocks_update(struct sim_core *core)
{
    uint64_t now = core->machine->read_ticks();
    double busy_ticks = (double)(now - core->clock_ticks);
    double base =
        mperf_follows_base(&core->model) ? sim_controls_get_base_ratio(core) * 1e8 / core->machine->tsc_hz : 1;
    core->mperf += (uint64_t)(busy_ticks * base + 0.5);
    core->aperf += (uint64_t)(busy_ticks * core->speed + 0.5);
    core->clock_ticks = now;
    core->speed = sim_controls_get_speed(core);
}

void sim_clocks_halt(struct sim_core *core)
{
    core->halted_at = core->machine->read_ticks();
    core->tsc_read_rip = 0;
}

void sim_clocks_wake(struct sim_core *core)
{
    core->clock_ticks += core->machine->read_ticks() - core->halted_at;
    core->halted_at = 0;
}

static enum sim_msr_status access_clock(struct sim_core *core, struct sim_msr_access *access, uint64_t *clock)
{
    /* Delays one read in eight, in a reproducible order. */
    if (draw_random(core) >> 61 == 0)
        sim_machine_busy_wait(core->machine, core->machine->options.read_jitter);
    sim_clocks_update(core);
    if (access->write)
        return sim_msr_access_masked(access, clock, UINT64_MAX);
    return sim_msr_access_read_only(access, sim_model_is_knights(&core->model) ? *clock / 1024 : *clock);
}

/* The counter starts 20 ms before its wraparound, so that the first interval of a run contains one. */
static uint32_t read_energy(struct sim_core *core, const struct sim_rapl_domain *domain)
{
    struct sim_machine *machine = core->machine;
    struct sim_msr_access unit = { .address = core->model.uarch & ANY_AMD ? 0xC0010299 : 0x606 };
    pthread_mutex_lock(&machine->lock);
    sim_controls_access_msr(core, &unit);
    if (!core->package->energy_epoch)
        core->package->energy_epoch = machine->read_ticks();
    double seconds = (double)(machine->read_ticks() - core->package->energy_epoch) / machine->tsc_hz - 0.02;
    pthread_mutex_unlock(&machine->lock);
    double joules = seconds * (double)machine->options.watts * domain->power_fraction;
    return (uint32_t)(int64_t)(joules * (double)FLAG(SLICE(unit.value, 12, 8)));
}

static bool has_clock_msr(const struct sim_core *core, uint32_t address)
{
    const struct sim_cpu_model *model = &core->model;
    switch (address) {
    case MSR_SMI_COUNT:
        return model->uarch & UARCH_RANGE(NEHALEM, DARKMONT);
    case IA32_MPERF:
    case IA32_APERF:
        return sim_model_get_leaf(model, 6, 0).ecx & FLAG(0);
    case AMD_IRPERF:
        return (model->uarch & ANY_AMD) && (sim_model_get_leaf(model, 0x80000008, 0).ebx & FLAG(1));
    default: /* The read-only APERF and MPERF of AMD. */
        return sim_model_get_leaf(model, 0x80000007, 0).edx & FLAG(10);
    }
}

enum sim_msr_status sim_clocks_access_msr(struct sim_core *core, struct sim_msr_access *access)
{
    uint32_t address = access->address;
    bool faults = core->machine->options.aux_faults;
    if (address == IA32_TSC_AUX && access->write)
        core->tsc_aux = access->value; /* QEMU keeps its own copy, for RDMSR and RDPID. */
    for (const struct sim_rapl_domain *domain = domains; domain < domains + COUNT_OF(domains); domain++) {
        if (domain->address != address)
            continue;
        bool is_enumerated =
            (core->model.uarch & ANY_INTEL) || (sim_model_get_leaf(&core->model, 0x80000007, 0).edx & FLAG(14));
        if (faults || !is_enumerated || !(domain->uarch_mask & core->model.uarch))
            return MSR_FAULT;
        return sim_msr_access_read_only(access, read_energy(core, domain));
    }
    if (address != MSR_SMI_COUNT && address != IA32_MPERF && address != IA32_APERF &&
        (address < AMD_MPERF_READ_ONLY || address > AMD_IRPERF))
        return MSR_UNKNOWN;
    if (faults || !has_clock_msr(core, address) || (access->write && address > IA32_APERF))
        return MSR_FAULT;
    if (address == MSR_SMI_COUNT)
        return sim_msr_access_read_only(access, (uint32_t)core->smi_count);
    sim_machine_require_detail(core->machine, DETAIL_BLOCKS);
    if (address == AMD_IRPERF)
        return sim_msr_access_read_only(access, core->irperf_base +
                                                    (sim_controls_is_irperf_enabled(core) ? core->instructions : 0));
    return access_clock(core, access, (uint8_t)address == IA32_MPERF ? &core->mperf : &core->aperf);
}
