/* The processor table, and task dispatch to the application processors (APs).
 *
 * The firmware polls for the completion of an AP call only every 100 ms, and may leave idle APs spinning. Each AP is
 * therefore started once, when the first is needed, and halts in pmuboot's code until an IPI signals a task. */
#pragma once

#include "bench/platform/platform.h"
#include "boot/uefi/mp_services.h"

enum { AP_TIMEOUT_MICROSECONDS = 5000000 }; /* For any wait on an AP. */

struct processor {
    UINTN firmware_index; /* The processor number in MP services. */
    struct cpu_topology topology;
    struct per_cpu *per_cpu;

    volatile bool parked;           /* Waiting for a task, or running one. */
    volatile bool asleep;           /* Ready for the wakeup IPI. */
    struct cpu_task *volatile task; /* nullptr returns the AP to the firmware. */
    bool signals_completion;        /* The BSP waits for `task`. */
    bool has_responded;             /* To a blocking call. */
    bool failed;
    struct error error;
};

struct processor_table {
    struct mp_services *services; /* Or nullptr. */
    unsigned count, bsp_index;
    unsigned unavailable_count; /* In the MADT, but not in `list`. */
    bool may_hide_siblings;     /* `list` may be incomplete, and CPUID does not rule out SMT. */
    struct processor *list;
    bool parking_enabled; /* The firmware accepted a non-blocking StartupAllAPs. */
    volatile size_t
        pending_count; /* Unfinished tasks, plus 1 until the BSP sleeps. The AP that reaches 0 wakes the BSP. */
};

extern struct processor_table processors;

static inline bool are_smt_siblings(const struct cpu_topology *a, const struct cpu_topology *b)
{
    return a != b && a->package == b->package && a->core == b->core;
}

/* Runs processor->task on the calling CPU, and sets its `done`. */
void processor_run_task(struct processor *processor);

/* Runs tasks on the calling AP until it is woken with a null task. */
void processor_run_task_loop(struct processor *processor);

/* Call on an acquired CPU. Fails if `processor` is not asleep within AP_TIMEOUT_MICROSECONDS. */
[[nodiscard]] bool wake_processor(struct processor *processor, struct cpu_task *task, bool signals_completion);

/* Sleeps on the acquired BSP until every task with `signals_completion` has finished. */
void wait_for_ap_tasks(void *unused);
