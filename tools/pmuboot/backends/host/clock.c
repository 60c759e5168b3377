#include "pmu/cpu/clock.h"
#include "bench/platform/platform.h"
#include "pmu/cpu/cpu.h"
#include "tools/pmuboot/os/clock.h"

enum { TSC_CALIBRATION_NS = 1000000, CLOCK_PAIR_ATTEMPTS = 32 };

static uint64_t read_raw_clock_ns(void *)
{
    return read_clock_ns(CLOCK_MONOTONIC_RAW);
}

struct tsc_calibration platform_calibrate_tsc(void)
{
    static uint64_t hz;
    if (!hz) {
        struct timer_sample first = sample_tsc_and_timer(read_raw_clock_ns, nullptr, CLOCK_PAIR_ATTEMPTS), last;
        do
            last = sample_tsc_and_timer(read_raw_clock_ns, nullptr, CLOCK_PAIR_ATTEMPTS);
        while (last.timer - first.timer < TSC_CALIBRATION_NS);
        hz = (uint64_t)((double)(last.tsc - first.tsc) * NS_PER_SECOND / (double)(last.timer - first.timer));
    }
    return (struct tsc_calibration){ .hz = hz, .timer = "CLOCK_MONOTONIC_RAW" };
}

void platform_sleep(uint64_t microseconds)
{
    uint64_t ns = microseconds * 1000;
    (void)nanosleep(&(struct timespec){ (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) }, nullptr);
}
