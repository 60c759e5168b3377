/* Access to APERF and MPERF through an operating system. */
#pragma once

#include "lib/text/error.h"
#include "pmu/cpu/clock.h"

/* In the order of the values of --source. */
enum clock_source { CLOCK_SOURCE_AUTO, CLOCK_SOURCE_PERF, CLOCK_SOURCE_MSR };

enum { OS_CLOCK_HANDLE_COUNT = 4 };

/* Every function runs on the monitored CPU. */
struct os_clock_ops {
    bool (*open)(int handles[OS_CLOCK_HANDLE_COUNT], unsigned cpu, enum clock_source source, struct error *error);
    bool (*read)(const int handles[OS_CLOCK_HANDLE_COUNT], unsigned multiplier, struct clock_reading *reading);
    bool (*read_instructions)(const int handles[OS_CLOCK_HANDLE_COUNT], uint64_t *instructions);
    void (*close)(const int handles[OS_CLOCK_HANDLE_COUNT]);
};
