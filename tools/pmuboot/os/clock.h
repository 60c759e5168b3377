#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_SECOND UINT64_C(1000000000)

/* Async-signal-safe. */
static inline uint64_t read_clock_ns(clockid_t clock)
{
    struct timespec now = {};
    (void)clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline double read_monotonic_ms(void)
{
    return (double)read_clock_ns(CLOCK_MONOTONIC) / 1e6;
}
