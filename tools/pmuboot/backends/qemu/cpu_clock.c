#include "tools/pmuboot/backends/qemu/cpu_clock.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "tools/pmuboot/os/memory.h"

void cpu_clock_add_sample(struct qemu_cpu_clock *clock, pid_t qemu, double wall_ms)
{
    double running_ms = clock->sample_count ? clock->samples[clock->sample_count - 1].running_ms : 0;
    running_ms += (double)qemu_update_thread_clocks(qemu, &clock->threads) / 1e6;
    clock->samples = grow_array(clock->samples, clock->sample_count, sizeof *clock->samples);
    clock->samples[clock->sample_count++] = (struct qemu_cpu_clock_sample){ wall_ms, running_ms };
}

/* Returns a lower bound: in the sample interval that contains the start, the thread is assumed to have run first. */
static double get_running_ms(const struct qemu_cpu_clock *clock, double duration_ms)
{
    const struct qemu_cpu_clock_sample *last = &clock->samples[clock->sample_count - 1], *before = last;
    if (!last->running_ms) /* This kernel has no schedstat files. */
        return duration_ms;
    double start_ms = last->wall_ms - duration_ms;
    while (before > clock->samples && before->wall_ms > start_ms)
        before--;
    double at_start_ms = before->running_ms + MAX(start_ms - before->wall_ms, 0);
    return before == last ? 0 : last->running_ms - MIN(at_start_ms, before[1].running_ms);
}

bool cpu_clock_serve_request(struct qemu_cpu_clock *clock, pid_t qemu, double wall_ms, int socket_fd)
{
    ssize_t size =
        recv(socket_fd, (char *)&clock->request + clock->request_size, sizeof clock->request - clock->request_size, 0);
    if (size <= 0)
        return false;
    clock->request_size = (clock->request_size + (size_t)size) % sizeof clock->request;
    if (clock->request_size)
        return true;
    cpu_clock_add_sample(clock, qemu, wall_ms);
    uint64_t reply = (uint64_t)(get_running_ms(clock, (double)clock->request / 1e3) * 1e3);
    return send(socket_fd, &reply, sizeof reply, MSG_NOSIGNAL | MSG_DONTWAIT) == sizeof reply;
}

void cpu_clock_free(struct qemu_cpu_clock *clock)
{
    free(clock->threads.items);
    free(clock->samples);
}
