#include "boot/cpu/timeout.h"

#include "boot/cpu/host_clock.h"
#include "boot/cpu/instruction.h"
#include "pmu/cpu/cpu.h"

enum { SLACK_FACTOR_MAX = 32 }; /* The maximum slack, as a multiple of the timeout. */

bool start_call_timeout(struct per_cpu *cpu, uint64_t ticks)
{
    if (!ticks)
        return true;
    /* Retries if an NMI arrives before timeout.ticks is set, because the handler then does not rearm the watchdog. */
    do {
        cpu->timeout.ticks = 0;
        if (!watchdog_arm_nmi(&cpu->watchdog, ticks + cpu->timeout.slack))
            return false;
        cpu->timeout.start = cpu_read_tsc();
        cpu->timeout.extension = 0;
        cpu->timeout.ticks = ticks;
    } while (!cpu->watchdog.earliest_nmi_tsc);
    return true;
}

bool timeout_handle_nmi(struct per_cpu *cpu, const struct trap_frame *frame)
{
    uint64_t ticks = cpu->timeout.ticks;
    if (!ticks)
        return false;
    uint64_t limit = ticks + cpu->timeout.extension, elapsed = cpu_read_tsc() - cpu->timeout.start;
    uint64_t running = cpu->call_stack ? elapsed : 0;
    /* A halted CPU accumulates no running time, and returning from the NMI would resume its code. */
    if (running >= limit && !is_after_halt(frame)) {
        running = host_clock_get_running_ticks(elapsed);
        /* This NMI disturbed the sample. The slack lets the next sample finish without one. */
        cpu->timeout.slack = MIN(2 * (elapsed - running), SLACK_FACTOR_MAX * ticks);
    }
    if (running >= limit)
        return true;
    /* The current source supports a delay of `ticks`, and another source cannot be tested inside the NMI handler. */
    (void)!watchdog_arm_nmi(&cpu->watchdog, MIN(limit - running, ticks));
    return false;
}
