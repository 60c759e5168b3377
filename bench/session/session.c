#include "bench/session/session.h"

#include <stdlib.h>

#include "bench/session/machine_record.h"
#include "bench/session/msr_overrides.h"
#include "lib/math/statistics.h"
#include "lib/text/string_utils.h"
#include "pmu/cpu/topology.h"
#include "pmu/drivers/pmu_ops.h"

enum sibling_state core_get_sibling_state(const struct core *core)
{
    /* A virtual CPU topology does not describe the host's SMT threads. */
    return core->capabilities.has_hidden_host ? SIBLING_UNKNOWN : platform_get_sibling_state(core->index);
}

const char *core_get_pmu_label(const struct core *core)
{
    if (!(core->pmu.state.usable | core->pmu.selftest.disabled))
        return "none";
    bool is_simulated = core->cpu.emulated || string_has_prefix(core->cpu.name, "Simulated ");
    return is_simulated ? "simulated" : core->cpu.under_hypervisor ? "virtual" : "hardware";
}

static void probe_core(void *argument)
{
    struct core *core = argument;
    core->cpu = read_cpu_identity();
    core->capabilities = (struct platform_capabilities){
        .has_ring0 = platform_is_privileged(),
        .is_preemptible = !platform_is_privileged(),
        .has_real_timing = !core->cpu.emulated,
        .has_hidden_host = core->cpu.under_hypervisor && !core->cpu.emulated,
        .may_silence_events = core->cpu.under_hypervisor,
    };
    core->pmu = enumerate_pmu(&core->cpu);
    platform_probe_pmu(&core->cpu, &core->pmu);
    core->features = read_cpu_features();
    core->l3_domain = topology_get_l3_domain(&core->cpu, platform_get_cpu_topology(core->index).apic_id);
}

struct core *session_get_core(struct session *session, unsigned index, struct error *error)
{
    unsigned count = platform_get_cpu_count();
    if (index >= count) {
        if (session->unavailable_cpu_count)
            error_format_message(error, "there is no CPU %u: the firmware offers %u of %u CPUs, numbered from 0", index,
                                 count, count + session->unavailable_cpu_count);
        else
            error_format_message(error, "there is no CPU %u: this machine has %u, numbered from 0", index, count);
        return nullptr;
    }
    if (session->cores[index])
        return session->cores[index];
    struct core *core = calloc(1, sizeof *core);
    if (!core) {
        error_format_message(error, "out of memory");
        return nullptr;
    }
    core->index = index;
    if (platform_run_on_cpu(index, probe_core, core, error))
        return session->cores[index] = core;
    free(core);
    return nullptr;
}

uint64_t session_us_to_ticks(const struct session *session, uint64_t microseconds)
{
    enum { FAST_KHZ = 4000000 };
    return microseconds * (session->tsc_hz ? session->tsc_hz / 1000 : FAST_KHZ) / 1000;
}

/* CPUID's frequency is exact if it is valid, so it is used unless the timer measurement contradicts it. */
static void determine_tsc_frequency(struct session *session, const struct core *core, struct tsc_calibration measured)
{
    constexpr double TOLERANCE = 0.002;
    uint64_t cpuid_hz = clock_get_cpuid_tsc_hz(&core->cpu);
    bool is_cpuid_valid =
        cpuid_hz && (!measured.hz || compute_abs((double)cpuid_hz / (double)measured.hz - 1) < TOLERANCE);
    session->tsc_hz = is_cpuid_valid ? cpuid_hz : measured.hz;
    session->tsc_source = !is_cpuid_valid ? measured.timer : measured.hz ? "cpuid" : "cpuid, unchecked";
}

bool session_open(struct session *session, struct error *error)
{
    constexpr uint64_t HASH_MULTIPLIER = 0x9e3779b97f4a7c15;
    struct tsc_calibration measured = platform_calibrate_tsc();
    *session = (struct session){ .cores = calloc(platform_get_cpu_count(), sizeof *session->cores) };
    session->log.record_id.boot_id = (uint32_t)(cpu_read_tsc() * HASH_MULTIPLIER >> 40);
    if (!session->cores)
        return error_set(error, "out of memory");
    struct core *core = session_get_core(session, platform_get_boot_cpu(), error);
    if (!core)
        return false;
    determine_tsc_frequency(session, core, measured);
    return log_machine_record(session, core, error);
}

void session_set_unavailable_cpus(struct session *session, unsigned count)
{
    unsigned offered_count = platform_get_cpu_count();
    session->unavailable_cpu_count = count;
    if (count)
        log_note(&session->log, "the firmware offers %u of %u CPUs; the others cannot be measured", offered_count,
                 offered_count + count);
}

void session_close(struct session *session)
{
    msr_overrides_restore(session, 0);
    for (unsigned i = 0; session->cores && i < platform_get_cpu_count(); i++)
        free(session->cores[i]);
    free(session->cores);
    if (session->engine)
        session->free_engine(session->engine);
    session->cores = nullptr;
    session->engine = nullptr;
}
