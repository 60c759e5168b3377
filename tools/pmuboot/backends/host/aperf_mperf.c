/* APERF and MPERF on Linux: as one group of perf's msr PMU, or from the msr driver, which is only ever read. */
#include "bench/platform/os_clocks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "bench/platform/platform.h"
#include "tools/pmuboot/backends/host/perf_event.h"

enum { FD_APERF, FD_MPERF, FD_INSTRUCTIONS, FD_MSR_DEVICE };
enum { PERF_MSR_APERF = 1, PERF_MSR_MPERF = 2 }; /* Linux's arch/x86/events/msr.c */

static void close_clocks(const int handles[OS_CLOCK_HANDLE_COUNT])
{
    for (size_t i = 0; i < OS_CLOCK_HANDLE_COUNT; i++)
        if (handles[i] >= 0)
            (void)close(handles[i]);
}

static bool read_msr_file(void *fd, uint32_t address, uint64_t *value)
{
    return pread(*(const int *)fd, value, sizeof *value, address) == sizeof *value;
}

static bool read_perf_group(int leader, unsigned multiplier, struct clock_reading *reading)
{
    enum { RETRIES_MAX = 5 };
    struct {
        uint64_t count, aperf, mperf;
    } group;
    /* The first read is a warm-up and sets the baseline. A read that takes over twice as long is repeated. */
    uint64_t baseline_ticks = 0;
    for (unsigned attempt = 0; attempt <= 1 + RETRIES_MAX; attempt++) {
        uint64_t before = cpu_read_tsc();
        if (read(leader, &group, sizeof group) != sizeof group)
            return false;
        uint64_t ticks = cpu_read_tsc() - before;
        *reading = (struct clock_reading){ before + ticks / 2, group.aperf * multiplier, group.mperf * multiplier };
        if (ticks <= 2 * baseline_ticks)
            break;
        baseline_ticks = attempt ? baseline_ticks : ticks;
    }
    return true;
}

static bool read_clocks(const int handles[OS_CLOCK_HANDLE_COUNT], unsigned multiplier, struct clock_reading *reading)
{
    int fd = handles[FD_MSR_DEVICE];
    if (fd < 0)
        return read_perf_group(handles[FD_APERF], multiplier, reading);
    return read_core_clocks_with(read_msr_file, &fd, multiplier, reading);
}

static bool read_instructions(const int handles[OS_CLOCK_HANDLE_COUNT], uint64_t *instructions)
{
    return handles[FD_INSTRUCTIONS] >= 0 &&
           read(handles[FD_INSTRUCTIONS], instructions, sizeof *instructions) == sizeof *instructions;
}

/* The next two functions return nullptr on success, or an error message. */
static const char *open_perf_msr_events(int handles[OS_CLOCK_HANDLE_COUNT], unsigned cpu)
{
    struct perf_event_attr attributes = { .config = PERF_MSR_APERF, .read_format = PERF_FORMAT_GROUP };
    if (!perf_find_pmu_type("msr", &attributes.type))
        return "Linux has no msr PMU";
    handles[FD_APERF] = perf_open_cpu_event(attributes, cpu, -1);
    attributes.config = PERF_MSR_MPERF;
    if (handles[FD_APERF] >= 0 && (handles[FD_MPERF] = perf_open_cpu_event(attributes, cpu, handles[FD_APERF])) >= 0)
        return nullptr;
    return errno == EACCES || errno == EPERM ? "it needs CAP_PERFMON, or kernel.perf_event_paranoid at 0 or less"
                                             : "its msr PMU has no APERF and MPERF, as in most virtual machines";
}

static const char *open_msr_file(int handles[OS_CLOCK_HANDLE_COUNT], unsigned cpu)
{
    char path[32];
    (void)snprintf(path, sizeof path, "/dev/cpu/%u/msr", cpu);
    handles[FD_MSR_DEVICE] = open(path, O_RDONLY | O_CLOEXEC);
    if (handles[FD_MSR_DEVICE] < 0)
        return errno == ENOENT ? "it is absent until `modprobe msr`" : "it needs root";
    struct clock_reading reading;
    return read_clocks(handles, 1, &reading) && reading.mperf ? nullptr : "the CPU or the hypervisor has no such MSRs";
}

static bool open_clocks(int handles[OS_CLOCK_HANDLE_COUNT], unsigned cpu, enum clock_source source, struct error *error)
{
    memset(handles, -1, OS_CLOCK_HANDLE_COUNT * sizeof *handles);
    const char *perf_error = source == CLOCK_SOURCE_MSR ? "excluded by --source" : open_perf_msr_events(handles, cpu);
    const char *device_error =
        !perf_error || source == CLOCK_SOURCE_PERF ? "excluded by --source" : open_msr_file(handles, cpu);
    if (perf_error && device_error) {
        close_clocks(handles);
        return error_set(error, "APERF and MPERF of CPU %u cannot be read. Through perf: %s. From /dev/cpu/%u/msr: %s",
                         cpu, perf_error, cpu, device_error);
    }
    handles[FD_INSTRUCTIONS] = perf_open_cpu_event(
        (struct perf_event_attr){ .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS, .pinned = true },
        cpu, -1);
    return true;
}

const struct os_clock_ops *platform_get_os_clock_ops(void)
{
    static const struct os_clock_ops clocks = { open_clocks, read_clocks, read_instructions, close_clocks };
    return &clocks;
}
