#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tools/pmuboot/backends/host/perf_event.h"
#include "tools/pmuboot/os/files.h"

bool perf_find_pmu_type(const char *name, uint32_t *type)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/sys/bus/event_source/devices/%s/type", name);
    struct file_contents file;
    if (!file_read(path, SYSFS_FILE_SIZE, &file, &(struct error){}))
        return false;
    *type = (uint32_t)strtoul((char *)file.bytes, nullptr, 10);
    free(file.bytes);
    return true;
}

/* A hybrid CPU has one PMU for each core type, and each returns ENOENT for CPUs of another type. */
static int open_on_current_cpu(struct perf_event_attr *attributes, int group_fd)
{
    static const char *const other_core_types[] = { "cpu_atom", "cpu_lowpower" };
    attributes->type = PERF_TYPE_RAW;
    for (size_t next = 0;; next++) {
        int fd = (int)syscall(SYS_perf_event_open, attributes, 0, sched_getcpu(), group_fd, PERF_FLAG_FD_CLOEXEC);
        if (fd >= 0 || errno != ENOENT || next == ARRAY_LENGTH(other_core_types) ||
            !perf_find_pmu_type(other_core_types[next], &attributes->type))
            return fd;
    }
}

int perf_event_open(struct host_perf_event *event, struct perf_event_attr attributes,
                    const struct host_perf_event *leader)
{
    attributes.size = sizeof attributes;
    event->fd = open_on_current_cpu(&attributes, leader ? leader->fd : -1);
    if (event->fd < 0)
        return errno;
    event->mmap_page = mmap(nullptr, SMALL_PAGE, PROT_READ, MAP_SHARED | MAP_POPULATE, event->fd, 0);
    if (event->mmap_page != MAP_FAILED)
        return 0;
    int mmap_errno = errno;
    (void)close(event->fd);
    return mmap_errno;
}

void perf_event_enable_group(const struct host_perf_event *leader)
{
    (void)ioctl(leader->fd, PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP);
}

void perf_event_close(const struct host_perf_event *event)
{
    (void)munmap((void *)event->mmap_page, SMALL_PAGE);
    (void)close(event->fd);
}

int perf_open_cpu_event(struct perf_event_attr attributes, unsigned cpu, int leader)
{
    attributes.size = sizeof attributes;
    return (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}
