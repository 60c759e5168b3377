#include "boot/cpu/watchdog.h"

#include "bench/platform/platform.h"
#include "boot/cpu/apic.h"
#include "boot/uefi/timer.h"

static const struct watchdog_source *const *sources;
static bool source_in_use;                         /* Only one CPU at a time can hold a source. */
static unsigned any_tested_mask, any_working_mask; /* The union over all CPUs; guarded by source_in_use. */

void watchdog_set_sources(const struct watchdog_source *const *list)
{
    sources = list;
}

static bool test_nmi_delivery(const struct watchdog_source *source, uint64_t microseconds, uint64_t extra_microseconds)
{
    uint64_t initial_count = platform_get_nmi_count();
    source->set_timeout(microseconds);
    return SPIN_UNTIL(platform_get_nmi_count() != initial_count,
                      microseconds + source->max_latency_microseconds + extra_microseconds);
}

/* The first attempt can lose a race with the device's counter; the second allows for a busy hypervisor. */
static bool test_source(const struct watchdog_source *source)
{
    return test_nmi_delivery(source, 0, 2000) || test_nmi_delivery(source, 2000, 500000);
}

static void open_source(struct watchdog_state *state, uint64_t ticks)
{
    uint32_t apic_id;
    if (!apic_get_id(&apic_id) || __atomic_test_and_set(&source_in_use, __ATOMIC_ACQUIRE))
        return;
    for (size_t i = 0; sources[i]; i++) {
        /* A failed test takes up to 4.5 s, so a source that has worked on no CPU is not tested on the others. */
        bool failed_test =
            ((state->tested_mask & ~state->working_mask) | (any_tested_mask & ~any_working_mask)) & BIT(i);
        if (failed_test || !sources[i]->open(sources[i], apic_id, convert_ticks_to_us(ticks)))
            continue;
        if (!(state->tested_mask & BIT(i)) && test_source(sources[i]))
            state->working_mask |= 1U << i;
        state->tested_mask |= 1U << i;
        any_tested_mask |= state->tested_mask;
        any_working_mask |= state->working_mask;
        if (state->working_mask & BIT(i)) {
            state->source = sources[i];
            state->max_ticks = ticks;
            return;
        }
        sources[i]->close();
    }
    __atomic_clear(&source_in_use, __ATOMIC_RELEASE);
}

bool watchdog_arm_nmi(struct watchdog_state *state, uint64_t ticks)
{
    /* The NMI is programmed for 2 * margin after the deadline, and reprogrammed only when less than one margin remains.
     * That margin covers the entry into the code and a device clock that runs fast. */
    uint64_t margin = ticks / 32 + convert_us_to_ticks(10000);
    uint64_t delay_ticks = ticks + 2 * margin;
    uint64_t now = cpu_read_tsc();
    if (state->earliest_nmi_tsc >= now + ticks + margin && state->earliest_nmi_tsc <= now + delay_ticks)
        return true;
    if (delay_ticks > state->max_ticks) {
        watchdog_release_source(state);
        open_source(state, delay_ticks);
    }
    if (!state->source)
        return false;
    state->earliest_nmi_tsc = cpu_read_tsc() + delay_ticks;
    state->source->set_timeout(convert_ticks_to_us(delay_ticks));
    return true;
}

void watchdog_release_source(struct watchdog_state *state)
{
    if (state->source) {
        state->source->close();
        __atomic_clear(&source_in_use, __ATOMIC_RELEASE);
    }
    *state = (struct watchdog_state){ .tested_mask = state->tested_mask, .working_mask = state->working_mask };
}
