/* The host's side of lib/formats/host_clock_protocol.h. */
#pragma once

#include "tools/pmuboot/backends/qemu/threads.h"

/* Zero-initialize it. */
struct qemu_cpu_clock {
    struct qemu_thread_clocks threads;
    struct qemu_cpu_clock_sample {
        double wall_ms, running_ms;
    } *samples;
    size_t sample_count;
    uint64_t request;
    size_t request_size; /* Received so far. */
};

/* Call it every few hundred milliseconds: a reply is too low by at most the time between two samples. */
void cpu_clock_add_sample(struct qemu_cpu_clock *clock, pid_t qemu, double wall_ms);

/* Reads from `socket_fd`, and replies once a request is complete. Returns false when QEMU has closed it. */
bool cpu_clock_serve_request(struct qemu_cpu_clock *clock, pid_t qemu, double wall_ms, int socket_fd);

void cpu_clock_free(struct qemu_cpu_clock *clock);
