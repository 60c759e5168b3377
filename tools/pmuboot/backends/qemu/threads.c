#include "tools/pmuboot/backends/qemu/threads.h"

#include <dirent.h>
#include <sched.h>
#include <stdlib.h>

#include "lib/text/string_utils.h"
#include "tools/pmuboot/os/files.h"

/* Calls `visit` with the text of /proc/PROCESS/task/THREAD/NAME for each thread. */
static void for_each_thread(pid_t pid, const char *name, void (*visit)(void *, pid_t tid, const char *contents),
                            void *context)
{
    char *tasks = string_printf("/proc/%d/task", pid);
    DIR *directory = opendir(tasks);
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        char *path = string_printf("%s/%s/%s", tasks, entry->d_name, name);
        struct file_contents file;
        struct error ignored; /* The thread may have exited. */
        if (entry->d_name[0] != '.' && file_read(path, KIB, &file, &ignored)) {
            visit(context, (pid_t)strtol(entry->d_name, nullptr, 10), (const char *)file.bytes);
            free(file.bytes);
        }
        free(path);
    }
    if (directory)
        closedir(directory);
    free(tasks);
}

static void update_thread_clock(void *context, pid_t tid, const char *schedstat)
{
    struct qemu_thread_clocks *clocks = context;
    size_t index = 0;
    while (index < clocks->count && clocks->items[index].tid != tid)
        index++;
    if (index == clocks->count) {
        clocks->items = grow_array(clocks->items, clocks->count++, sizeof *clocks->items);
        clocks->items[index] = (struct qemu_thread_clock){ .tid = tid };
    }
    char *rest;
    uint64_t running_ns = strtoull(schedstat, &rest, 10);
    clocks->total.running_ns += running_ns;
    clocks->total.waiting_ns += strtoull(rest, nullptr, 10);
    clocks->max_delta_ns = MAX(clocks->max_delta_ns, running_ns - MIN(clocks->items[index].running_ns, running_ns));
    clocks->items[index].running_ns = running_ns;
}

uint64_t qemu_update_thread_clocks(pid_t qemu, struct qemu_thread_clocks *clocks)
{
    clocks->max_delta_ns = 0;
    clocks->total = (struct qemu_thread_times){};
    for_each_thread(qemu, "schedstat", update_thread_clock, clocks);
    return clocks->max_delta_ns;
}

struct vcpu_pinning {
    cpu_set_t free_cpus;
    size_t next_cpu;
    unsigned pinned_count;
};

static void pin_vcpu_thread(void *context, pid_t tid, const char *name)
{
    struct vcpu_pinning *pinning = context;
    if (!string_matches_glob("CPU */KVM*", name) || !CPU_COUNT(&pinning->free_cpus))
        return;
    while (!CPU_ISSET(pinning->next_cpu, &pinning->free_cpus))
        pinning->next_cpu = (pinning->next_cpu + 1) % CPU_SETSIZE;
    CPU_CLR(pinning->next_cpu, &pinning->free_cpus);
    cpu_set_t affinity = {};
    CPU_SET(pinning->next_cpu, &affinity);
    pinning->pinned_count += sched_setaffinity(tid, sizeof affinity, &affinity) == 0;
}

unsigned qemu_pin_vcpu_threads(pid_t qemu)
{
    /* Starting at the current CPU spreads concurrent runs over the host. */
    int current_cpu = sched_getcpu();
    struct vcpu_pinning pinning = { .next_cpu = (size_t)MAX(current_cpu, 0) };
    if (sched_getaffinity(0, sizeof pinning.free_cpus, &pinning.free_cpus) == 0)
        for_each_thread(qemu, "comm", pin_vcpu_thread, &pinning);
    return pinning.pinned_count;
}
