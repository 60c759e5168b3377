/* Conversions and deadlines in TSC ticks, at the frequency that platform_calibrate_tsc measured. */
#pragma once

#include "pmu/cpu/cpu.h"

uint64_t convert_us_to_ticks(uint64_t microseconds);
uint64_t convert_ticks_to_us(uint64_t ticks);

/* Returns the TSC value `microseconds` from now. */
uint64_t compute_deadline(uint64_t microseconds);

/* Spins until `condition` is true or `microseconds` have elapsed, and yields `condition`. Makes no firmware call. */
#define SPIN_UNTIL(condition, microseconds)                                                                            \
    __extension__({                                                                                                    \
        for (uint64_t deadline_ = compute_deadline(microseconds); !(condition) && cpu_read_tsc() < deadline_;)         \
            __builtin_ia32_pause();                                                                                    \
        (condition);                                                                                                   \
    })
