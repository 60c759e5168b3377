/* The fallback watchdog source: a parked CPU polls the TSC and sends the NMI as an IPI. */
#include "boot/cpu/apic.h"
#include "boot/smp/processor.h"
#include "boot/uefi/timer.h"
#include "boot/watchdog/sources.h"

static struct {
    struct cpu_task task;
    uint32_t target_id;
    volatile uint64_t ticks;
    volatile unsigned generation; /* Incremented by each set_ipi_timeout. */
    volatile bool closing;
} ipi_state;

/* Computes the deadline on the polling CPU, whose TSC may differ from the target's. */
static void poll_deadline(void *)
{
    uint64_t deadline = UINT64_MAX;
    for (unsigned last_generation = 0; !ipi_state.closing; __builtin_ia32_pause()) {
        unsigned generation = ipi_state.generation;
        if (generation != last_generation)
            deadline = cpu_read_tsc() + ipi_state.ticks;
        last_generation = generation;
        if (cpu_read_tsc() >= deadline) {
            apic_send_ipi(ipi_state.target_id, APIC_DELIVERY_NMI);
            deadline = UINT64_MAX;
        }
    }
}

static bool open_ipi_watchdog(const struct watchdog_source *, uint32_t apic_id, uint64_t)
{
    const struct processor *end = processors.list + processors.count, *target = processors.list;
    while (target < end && target->topology.apic_id != apic_id)
        target++;
    for (struct processor *other = processors.list; target < end && other < end; other++) {
        /* A spinning SMT sibling would disturb every sample. */
        if (!other->parked || (other->task && other->task != &ipi_state.task) ||
            are_smt_siblings(&other->topology, &target->topology))
            continue;
        ipi_state.task = (struct cpu_task){ .work = poll_deadline };
        ipi_state.target_id = apic_id;
        ipi_state.generation = 0;
        ipi_state.closing = false;
        return wake_processor(other, &ipi_state.task, false);
    }
    return false;
}

static void set_ipi_timeout(uint64_t microseconds)
{
    ipi_state.ticks = convert_us_to_ticks(microseconds);
    ipi_state.generation++;
}

static void close_ipi_watchdog(void)
{
    ipi_state.closing = true;
    (void)SPIN_UNTIL(ipi_state.task.done, AP_TIMEOUT_MICROSECONDS);
}

const struct watchdog_source ipi_watchdog = { "ipi", open_ipi_watchdog, set_ipi_timeout, .close = close_ipi_watchdog };
