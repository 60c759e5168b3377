#include "boot/smp/smp.h"

#include <stdlib.h>

#include "boot/cpu/context.h"
#include "boot/cpu/percpu.h"
#include "boot/smp/ap_startup.h"
#include "boot/smp/enumeration.h"
#include "boot/smp/processor.h"
#include "boot/uefi/timer.h"

enum { INPUT_POLL_MICROSECONDS = 50000 };

static struct smp_callbacks callbacks;
static bool parks_siblings, aps_started;

unsigned platform_get_cpu_count(void)
{
    return processors.count;
}

unsigned platform_get_boot_cpu(void)
{
    return processors.bsp_index;
}

bool platform_is_cpu_allowed(unsigned cpu)
{
    return cpu < processors.count;
}

struct cpu_topology platform_get_cpu_topology(unsigned cpu)
{
    return processors.list[cpu].topology;
}

static void start_aps_once(void)
{
    if (aps_started || processors.count == 1)
        return;
    aps_started = true;
    callbacks.print_stage("starting the other CPUs");
    park_aps();
}

bool platform_can_run_in_parallel(void)
{
    start_aps_once();
    return processors.parking_enabled;
}

enum sibling_state platform_get_sibling_state(unsigned cpu)
{
    enum sibling_state state = SIBLING_NONE;
    for (unsigned i = 0; i < processors.count; i++) {
        const struct processor *other = &processors.list[i];
        if (!are_smt_siblings(&other->topology, &processors.list[cpu].topology))
            continue;
        if (i == processors.bsp_index && !processors.list[cpu].parked)
            return SIBLING_BUSY; /* The BSP spins in the blocking StartupThisAP. */
        enum sibling_state other_state = i == processors.bsp_index || other->parked ? SIBLING_PARKED : SIBLING_UNKNOWN;
        state = MAX(state, other_state);
    }
    return state == SIBLING_NONE && processors.may_hide_siblings ? SIBLING_UNKNOWN : state;
}

static bool run_on_bsp(void (*work)(void *), void *argument, struct error *error)
{
    struct per_cpu *per_cpu = processors.list[processors.bsp_index].per_cpu;
    EFI_TPL old_tpl = firmware.boot->RaiseTPL(TPL_HIGH_LEVEL);
    uint64_t poll_deadline = compute_deadline(INPUT_POLL_MICROSECONDS);
    bool succeeded = cpu_run_exclusive(per_cpu, CPU_RUN_MEASURE, work, argument, error);
    if (cpu_read_tsc() > poll_deadline)
        callbacks.poll_input();
    firmware.boot->RestoreTPL(old_tpl);
    cpu_replay_interrupts(per_cpu);
    return succeeded;
}

struct smp_task_batch {
    struct cpu_task *tasks;
    size_t count;
};

static void wake_task_cpus(void *argument)
{
    const struct smp_task_batch *batch = argument;
    for (struct cpu_task *task = batch->tasks; task < batch->tasks + batch->count; task++) {
        struct processor *processor = &processors.list[task->cpu];
        if (task->cpu == processors.bsp_index || wake_processor(processor, task, true))
            continue;
        error_format_message(&processor->error, "CPU %u did not respond within 5 s", task->cpu);
        processor->failed = task->done = true;
        processor->parked = false;
    }
}

static bool run_on_parked_cpus(struct cpu_task *tasks, size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (tasks[i].cpu != processors.bsp_index && !processors.list[tasks[i].cpu].parked)
            return error_set(error, "CPU %u is unavailable: it did not start or has stopped responding", tasks[i].cpu);
    processors.pending_count = 1;
    if (!run_on_bsp(wake_task_cpus, &(struct smp_task_batch){ tasks, count }, error))
        return false;
    struct processor *boot = &processors.list[processors.bsp_index];
    for (size_t i = 0; i < count; i++) {
        if (tasks[i].cpu == processors.bsp_index) {
            boot->failed = !run_on_bsp(tasks[i].work, tasks[i].argument, &boot->error);
            tasks[i].done = true;
        }
    }
    if (!run_on_bsp(wait_for_ap_tasks, nullptr, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (processors.list[tasks[i].cpu].failed)
            return error_set(error, "%s", processors.list[tasks[i].cpu].error.message);
    return true;
}

bool platform_run_on_cpus(struct cpu_task *tasks, size_t count, struct error *error)
{
    bool is_bsp_only = count == 1 && tasks->cpu == processors.bsp_index;
    if (!is_bsp_only || parks_siblings)
        start_aps_once();
    select_user_state(&processors.list[tasks->cpu].per_cpu->user);
    if (is_bsp_only)
        return run_on_bsp(tasks->work, tasks->argument, error);
    if (processors.parking_enabled)
        return run_on_parked_cpus(tasks, count, error);
    return count == 1 ? run_on_ap_blocking(tasks, error)
                      : error_set(error, "this firmware runs only one core at a time");
}

bool platform_run_on_cpu(unsigned cpu, void (*work)(void *), void *argument, struct error *error)
{
    return platform_run_on_cpus(&(struct cpu_task){ .cpu = cpu, .work = work, .argument = argument }, 1, error);
}

bool smp_find_cpus(struct smp_callbacks callback_table, struct error *error)
{
    callbacks = callback_table;
    if (!find_processors())
        return error_set(error, "out of memory");
    for (unsigned i = 0; i < processors.count; i++)
        if (!(processors.list[i].per_cpu = create_per_cpu()))
            return error_set(error, "out of memory allocating the per-CPU tables and stacks");
    return true;
}

unsigned smp_get_unavailable_cpu_count(void)
{
    return processors.unavailable_count;
}

void smp_enable_sibling_parking(void)
{
    for (unsigned i = 0; i < processors.count; i++)
        parks_siblings |=
            are_smt_siblings(&processors.list[i].topology, &processors.list[processors.bsp_index].topology);
}

static void release_aps(void *)
{
    for (unsigned i = 0; i < processors.count; i++)
        if (processors.list[i].parked)
            (void)!wake_processor(&processors.list[i], nullptr, false);
}

void smp_stop_cpus(void)
{
    struct error error;
    if (processors.parking_enabled && run_on_bsp(release_aps, nullptr, &error))
        wait_for_ap_return();
    free(processors.list);
}
