/* The TSC frequency, and APERF and MPERF, which give the core frequency. */
#pragma once

#include "pmu/cpu/identity.h"

#define IA32_MPERF 0xe7
#define IA32_APERF 0xe8

#define MSR_PLATFORM_INFO        0xce
#define PLATFORM_INFO_BASE_RATIO BITS(15, 8)
#define PLATFORM_INFO_MIN_RATIO  BITS(47, 40)

/* The frequency that CPUID reports, or 0. It can be wrong, so callers compare it with a timer. */
uint64_t clock_get_cpuid_tsc_hz(const struct cpu_identity *cpu);

struct core_clocks {
    bool present;        /* APERF and MPERF are readable MSRs and are nonzero. */
    unsigned multiplier; /* Cycles for each increment of APERF or MPERF. */
    uint64_t mperf_hz;   /* 0 where MPERF runs at the TSC's rate. */
};

/* Probes the current CPU. */
struct core_clocks probe_core_clocks(const struct cpu_identity *cpu);

struct clock_reading {
    uint64_t tsc, aperf, mperf;
};

/* Reads TSC, APERF and MPERF on the acquired CPU, and retries if the reads were interrupted. */
[[nodiscard]] bool read_core_clocks(const struct core_clocks *clocks, struct clock_reading *reading);

/* As read_core_clocks, with MSRs read through a callback. */
typedef bool msr_reader(void *context, uint32_t address, uint64_t *value);
[[nodiscard]] bool read_core_clocks_with(msr_reader *read, void *context, unsigned multiplier,
                                         struct clock_reading *reading);

struct timer_sample {
    uint64_t tsc, timer;
};

/* Reads a timer and the TSC together. Returns the attempt with the shortest read time, which was not interrupted. */
typedef uint64_t timer_reader(void *context);
struct timer_sample sample_tsc_and_timer(timer_reader *read, void *context, unsigned attempt_count);
