#include "pmu/cpu/clock.h"

#include "pmu/cpu/msr.h"

#define LEAF_6_ECX_APERF_MPERF BIT(0)
#define LEAF_16_EAX_BASE_MHZ   BITS(15, 0)
#define BUS_HZ                 100000000

/* For models whose leaf 0x15 omits the crystal frequency. */
static const struct {
    const char *models;
    uint32_t hz;
} crystals[] = {
    { "\x4e\x5e\x8e\x9e\xa5\xa6", 24000000 }, /* Skylake, and Kaby, Coffee and Comet Lake */
    { "\x5c", 19200000 },                     /* Goldmont */
    { "\x5f", 25000000 },                     /* Denverton */
};

uint64_t clock_get_cpuid_tsc_hz(const struct cpu_identity *cpu)
{
    struct cpuid ratio = read_cpuid_leaf(0x15, 0);
    if (cpu->vendor != VENDOR_INTEL || !ratio.eax || !ratio.ebx)
        return 0;
    uint64_t crystal_hz = ratio.ecx;
    for (size_t i = 0; i < ARRAY_LENGTH(crystals) && !crystal_hz; i++)
        if (cpu_is_intel_model(cpu, crystals[i].models))
            crystal_hz = crystals[i].hz;
    if (crystal_hz)
        return crystal_hz * ratio.ebx / ratio.eax;
    return get_bit_field(LEAF_16_EAX_BASE_MHZ, read_cpuid_leaf(0x16, 0).eax) * 1000000;
}

static bool read_local_msr(void *, uint32_t address, uint64_t *value)
{
    return read_msr_safe(address, value);
}

bool read_core_clocks_with(msr_reader *read, void *context, unsigned multiplier, struct clock_reading *reading)
{
    enum { RETRIES_MAX = 5 };
    /* After one warm-up read, the APERF and MPERF reads take equally long unless one was interrupted. */
    if (!read(context, IA32_APERF, &reading->aperf))
        return false;
    for (unsigned retry = 0; retry <= RETRIES_MAX; retry++) {
        uint64_t before = cpu_read_tsc();
        bool success = read(context, IA32_APERF, &reading->aperf);
        reading->tsc = cpu_read_tsc();
        if (!success || !read(context, IA32_MPERF, &reading->mperf))
            return false;
        uint64_t aperf_ticks = reading->tsc - before, mperf_ticks = cpu_read_tsc() - reading->tsc;
        if (aperf_ticks <= 2 * mperf_ticks && mperf_ticks <= 2 * aperf_ticks)
            break;
    }
    reading->aperf *= multiplier;
    reading->mperf *= multiplier;
    return true;
}

bool read_core_clocks(const struct core_clocks *clocks, struct clock_reading *reading)
{
    return clocks->present && read_core_clocks_with(read_local_msr, nullptr, clocks->multiplier, reading);
}

static uint64_t get_base_hz(void)
{
    uint64_t info;
    if (read_msr_safe(MSR_PLATFORM_INFO, &info))
        return get_bit_field(PLATFORM_INFO_BASE_RATIO, info) * BUS_HZ;
    return get_bit_field(LEAF_16_EAX_BASE_MHZ, read_cpuid_leaf(0x16, 0).eax) * 1000000;
}

struct core_clocks probe_core_clocks(const struct cpu_identity *cpu)
{
    /* turbostat's list of client models from Skylake and Tremont on. Their TSC is derived from the crystal, while MPERF
     * runs at the base frequency. */
    static const char base_clock_models[] = "\x4e\x5e\x8e\x9e\xa5\xa6\x66\x7e\x9d\x8a\x8c\x8d\xa7\x97\x9a"
                                            "\xb7\xba\xbf\xd7\xaa\xac\xb5\xc5\xc6\xbd\xcc\xd5\xbe\x96\x9c";
    enum { KNIGHTS_MULTIPLIER = 1024, FAMILY_NOVA_LAKE = 18 };
    struct core_clocks clocks = { .multiplier = cpu_is_intel_model(cpu, MODELS_KNIGHTS) ? KNIGHTS_MULTIPLIER : 1 };
    if (cpu_is_intel_model(cpu, base_clock_models) || (cpu->vendor == VENDOR_INTEL && cpu->family == FAMILY_NOVA_LAKE))
        clocks.mperf_hz = get_base_hz();

    /* Under a hypervisor, both MSRs can always read as 0. */
    struct clock_reading reading;
    clocks.present = read_cpuid_leaf(6, 0).ecx & LEAF_6_ECX_APERF_MPERF;
    clocks.present = read_core_clocks(&clocks, &reading) && reading.aperf && reading.mperf;
    return clocks;
}

struct timer_sample sample_tsc_and_timer(timer_reader *read, void *context, unsigned attempt_count)
{
    struct timer_sample best = {};
    uint64_t min_elapsed = UINT64_MAX;
    for (unsigned i = 0; i < attempt_count; i++) {
        uint64_t before = cpu_read_tsc();
        uint64_t timer = read(context);
        uint64_t elapsed = cpu_read_tsc() - before;
        if (elapsed < min_elapsed) {
            min_elapsed = elapsed;
            best = (struct timer_sample){ .tsc = before + elapsed / 2, .timer = timer };
        }
    }
    return best;
}
