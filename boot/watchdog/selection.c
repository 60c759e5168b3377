#include "boot/watchdog/selection.h"

#include "boot/cpu/percpu.h"
#include "boot/uefi/timer.h"
#include "boot/watchdog/sources.h"
#include "pmu/cpu/identity.h"

static void (*print_stage)(const char *stage);

void watchdog_find_sources(void (*stage_callback)(const char *stage))
{
    static const struct watchdog_source *const default_order[] = { &hpet_msi_watchdog, &hpet_ioapic_watchdog,
                                                                   &rtc_watchdog, &ipi_watchdog, nullptr };
    /* AMD's SB700 and SB800 misinterpret the HPET's MSI (SB700 erratum 27), and Linux disables it there. */
    static const struct watchdog_source *const amd_order[] = { &hpet_ioapic_watchdog, &rtc_watchdog, &ipi_watchdog,
                                                               &hpet_msi_watchdog, nullptr };
    struct cpu_identity cpu = read_cpu_identity();
    print_stage = stage_callback;
    hpet_find_device();
    ioapic_find_device();
    watchdog_set_sources(cpu_is_amd_or_hygon(&cpu) ? amd_order : default_order);
}

struct source_query {
    uint64_t ticks;
    const struct watchdog_source *source;
};

static void query_source(void *argument)
{
    struct source_query *query = argument;
    struct watchdog_state *state = &get_this_cpu()->watchdog;
    query->source = watchdog_arm_nmi(state, query->ticks) ? state->source : nullptr;
}

static const struct watchdog_source *find_source(unsigned cpu, unsigned timeout_ms)
{
    struct source_query query = { .ticks = convert_us_to_ticks(timeout_ms * 1000ULL) };
    return platform_run_on_cpu(cpu, query_source, &query, &(struct error){}) ? query.source : nullptr;
}

const char *platform_prepare_watchdog(unsigned cpu, unsigned timeout_ms)
{
    static bool is_announced;
    if (!is_announced)
        print_stage("testing the watchdog's NMI");
    is_announced = true;
    const struct watchdog_source *source = find_source(cpu, timeout_ms);
    if (!source && platform_can_run_in_parallel()) /* That call starts the CPUs that ipi_watchdog needs. */
        source = find_source(cpu, timeout_ms);
    return source ? source->name : nullptr;
}
