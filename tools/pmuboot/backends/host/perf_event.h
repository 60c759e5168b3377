/* The system calls behind the perf driver. */
#pragma once

#include <linux/perf_event.h>

#include "lib/math/base.h"

struct host_perf_event {
    int fd;
    volatile struct perf_event_mmap_page *mmap_page;
};

/* Opens a core PMU event for this thread on its current CPU, in the group of `leader` unless that is nullptr. Returns 0
 * or errno. */
int perf_event_open(struct host_perf_event *event, struct perf_event_attr attributes,
                    const struct host_perf_event *leader);
void perf_event_enable_group(const struct host_perf_event *leader);
void perf_event_close(const struct host_perf_event *event);

/* Reads the perf_event_attr type of the PMU `name` from sysfs. */
[[nodiscard]] bool perf_find_pmu_type(const char *name, uint32_t *type);

/* Opens a system-wide event on `cpu`. Returns its descriptor, or -1 with errno set. */
int perf_open_cpu_event(struct perf_event_attr attributes, unsigned cpu, int leader);
