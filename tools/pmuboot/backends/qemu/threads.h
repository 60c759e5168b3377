/* The threads of a running QEMU. */
#pragma once

#include <sys/types.h>

#include "lib/math/base.h"

struct qemu_thread_times {
    uint64_t running_ns, waiting_ns; /* From schedstat: on a CPU, and on a run queue. */
};

/* Zero-initialize it, and free `items`. */
struct qemu_thread_clocks {
    struct qemu_thread_clock {
        pid_t tid;
        uint64_t running_ns;
    } *items;
    size_t count;
    uint64_t max_delta_ns;
    struct qemu_thread_times total;
};

/* Returns the maximum CPU time, in nanoseconds, of any one thread since the previous call. */
uint64_t qemu_update_thread_clocks(pid_t qemu, struct qemu_thread_clocks *clocks);

/* Pins each vCPU thread to a distinct host CPU in this process's affinity mask. Returns the number pinned. */
unsigned qemu_pin_vcpu_threads(pid_t qemu);
