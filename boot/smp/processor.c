#include "boot/smp/processor.h"

#include "boot/cpu/apic.h"
#include "boot/cpu/context.h"
#include "boot/uefi/timer.h"

struct processor_table processors;

void processor_run_task(struct processor *processor)
{
    struct cpu_task *task = processor->task;
    processor->failed =
        !cpu_run_exclusive(processor->per_cpu, CPU_RUN_MEASURE, task->work, task->argument, &processor->error);
    task->done = true;
}

static bool decrement_and_test_pending(void)
{
    return __atomic_sub_fetch(&processors.pending_count, 1, __ATOMIC_SEQ_CST) == 0;
}

static void signal_completion_and_sleep(void *argument)
{
    struct processor *processor = argument;
    bool signals_completion = processor->signals_completion, can_sleep = apic_enable_local();
    processor->task = nullptr;
    processor->parked = processor->asleep = can_sleep;
    if (signals_completion && decrement_and_test_pending())
        apic_send_ipi(processors.list[processors.bsp_index].topology.apic_id, APIC_WAKE_VECTOR);
    if (can_sleep)
        cpu_wait_for_wakeup();
}

void processor_run_task_loop(struct processor *processor)
{
    struct error error;
    while (cpu_run_exclusive(processor->per_cpu, CPU_RUN_IDLE, signal_completion_and_sleep, processor, &error) &&
           processor->task)
        processor_run_task(processor);
    processor->parked = false;
}

bool wake_processor(struct processor *processor, struct cpu_task *task, bool signals_completion)
{
    if (!SPIN_UNTIL(processor->asleep, AP_TIMEOUT_MICROSECONDS))
        return false;
    processor->asleep = false;
    processor->task = task;
    processor->signals_completion = signals_completion;
    if (signals_completion)
        __atomic_add_fetch(&processors.pending_count, 1, __ATOMIC_SEQ_CST);
    apic_send_ipi(processor->topology.apic_id, APIC_WAKE_VECTOR);
    return true;
}

void wait_for_ap_tasks(void *)
{
    bool can_sleep = apic_enable_local();
    if (!decrement_and_test_pending() && can_sleep)
        cpu_wait_for_wakeup();
    while (processors.pending_count)
        __builtin_ia32_pause();
}
