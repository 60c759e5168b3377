/* Concurrent tasks: tasks[0] runs on this thread, which has the signal handlers; the others run on worker threads. */
#include <pthread.h>
#include <signal.h>

#include "bench/platform/platform.h"
#include "tools/pmuboot/backends/host/enter.h"

thread_local bool host_is_worker_thread;

bool platform_can_run_in_parallel(void)
{
    return true;
}

static void *run_task(void *argument)
{
    struct cpu_task *task = argument;
    host_is_worker_thread = true;
    task->work(task->argument);
    task->done = true;
    return nullptr;
}

static bool start_worker_thread(pthread_t *thread, struct cpu_task *task)
{
    pthread_attr_t attributes;
    cpu_set_t affinity = {};
    sigset_t all_signals;
    CPU_SET(task->cpu, &affinity);
    (void)sigfillset(&all_signals);
    (void)pthread_attr_init(&attributes);
    bool started = pthread_attr_setaffinity_np(&attributes, sizeof affinity, &affinity) == 0 &&
                   pthread_attr_setsigmask_np(&attributes, &all_signals) == 0 &&
                   pthread_create(thread, &attributes, run_task, task) == 0;
    (void)pthread_attr_destroy(&attributes);
    return started;
}

bool platform_run_on_cpus(struct cpu_task *tasks, size_t count, struct error *error)
{
    pthread_t threads[CPU_SETSIZE];
    size_t started = 1;
    while (started < count && start_worker_thread(&threads[started], &tasks[started]))
        started++;
    bool success = started == count ? platform_run_on_cpu(tasks->cpu, tasks->work, tasks->argument, error)
                                    : error_set(error, "cannot start a thread on CPU %u", tasks[started].cpu);
    tasks->done = true;
    while (--started)
        (void)pthread_join(threads[started], nullptr);
    return success;
}
