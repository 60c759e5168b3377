/* The core counter probe that intel_core and amd_core share. */
#include "pmu/cpu/pmu_registers.h"
#include "pmu/drivers/counter_msrs.h"
#include "pmu/drivers/shared_ops.h"
#include "pmu/events/arch_events.h"

static bool is_used_by_firmware(const struct pmu *pmu, unsigned counter)
{
    uint64_t control;
    uint64_t enable_bits = counter_is_fixed(counter)
                               ? make_bit_field(counter_get_control_mask(counter), FIXED_CTRL_OS | FIXED_CTRL_USR)
                               : EVTSEL_EN;
    return read_msr_safe(counter_get_control_msr(pmu, counter), &control) && (control & enable_bits);
}

enum { PROBE_ITERATIONS = 1000 }; /* Spans many ticks of the slow clock that increments reference cycles. */

uint64_t find_advancing_counters(const struct pmu_ops *unit, const struct pmu *pmu, struct pass pass, uint64_t config,
                                 uint64_t counter_mask)
{
    size_t first = pass.counter_count;
    FOR_EACH_BIT (counter, counter_mask)
        pass.counters[pass.counter_count++] = (struct counter_config){ counter, config, .rings = RINGS_ALL };
    struct active_pass active = { .pmu = pmu, .pass = &pass };
    struct counter_value before[PASS_COUNTERS_MAX] = {}, after;
    unit->start(&active);
    for (size_t i = first; i < pass.counter_count; i++)
        if (!unit->read(&active, i, &before[i]))
            counter_mask &= ~BIT(pass.counters[i].counter);
    for (volatile unsigned iteration = 0; iteration < PROBE_ITERATIONS; iteration++)
        continue;
    for (size_t i = first; i < pass.counter_count; i++) {
        /* KVM adds each instruction that it emulates, including RDPMC, even to a counter that the host is not running.
         * A counter of instructions or core cycles must therefore count the loop itself. */
        uint64_t delta_min = pass.counters[i].counter <= FIXED_CORE_CYCLES ? PROBE_ITERATIONS : 1;
        if (!unit->read(&active, i, &after) ||
            ((after.value - before[i].value) & make_low_mask(after.width)) < delta_min)
            counter_mask &= ~BIT(pass.counters[i].counter);
    }
    unit->stop(&active);
    return counter_mask;
}

static uint64_t find_stalled_counters(const struct pmu_ops *unit, const struct pmu *pmu, uint64_t config, uint64_t mask)
{
    return mask & ~find_advancing_counters(unit, pmu, (struct pass){}, config, mask);
}

static uint64_t get_highest_counter(uint64_t counter_mask)
{
    return counter_mask ? BIT(63 - __builtin_clzll(counter_mask)) : 0;
}

/* A hypervisor backs each running counter with a host counter, and a counter that gets none does not count. This runs
 * regardless of CPUID, because a hypervisor can be hidden. */
static void reserve_starved_counters(const struct pmu_ops *unit, struct pmu *pmu, uint64_t config)
{
    for (uint64_t stalled; (stalled = find_stalled_counters(unit, pmu, config, pmu->state.usable));) {
        /* Prefers to drop a general counter: the host can usually move a fixed counter's event to one, and programs
         * name fixed counters. */
        uint64_t starved = get_highest_counter(pmu->state.usable & GENERAL_COUNTERS);
        uint64_t remaining = pmu->state.usable & ~starved;
        if (!starved || count_set_bits(find_stalled_counters(unit, pmu, config, remaining)) >= count_set_bits(stalled))
            starved = get_highest_counter(stalled);
        pmu->state.starved |= starved;
        pmu->state.reserved |= starved;
        pmu->state.usable &= ~starved;
    }
}

void probe_core_counters(const struct pmu_ops *unit, struct pmu *pmu, uint64_t config)
{
    uint64_t value;
    pmu->caps.has_global_ctrl = pmu->caps.has_global_ctrl && read_msr_safe(pmu_get_global_msrs(pmu).control, &value);
    FOR_EACH_BIT (counter, pmu->caps.enumerated)
        if (is_used_by_firmware(pmu, counter))
            pmu->state.reserved |= BIT(counter);
    pmu->state.usable = 0;
    FOR_EACH_BIT (counter, pmu->caps.enumerated & ~pmu->state.reserved)
        pmu->state.usable |= find_advancing_counters(unit, pmu, (struct pass){}, config, BIT(counter));
    reserve_starved_counters(unit, pmu, config);
}
