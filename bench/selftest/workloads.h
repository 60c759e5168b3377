/* The workloads of workloads.asm, whose event counts are known. */
#pragma once

#include "bench/engine/kernel.h"

struct selftest_workload {
    struct machine_code measured, baseline;
    uint64_t iterations;
};

/* Each comment gives what one iteration of `measured` has in addition to one of `baseline`. */
extern const struct selftest_workload workload_chain;       /* CHAIN_LENGTH dependent additions */
extern const struct selftest_workload workload_branches;    /* 7 branches; 4 are conditional, and 2 of those taken */
extern const struct selftest_workload workload_loads;       /* 100 loads */
extern const struct selftest_workload workload_stores;      /* 100 stores */
extern const struct selftest_workload workload_flops;       /* 8 floating-point operations, by SSE in both precisions */
extern const struct selftest_workload workload_fma;         /* 16, by a 256-bit FMA and a 256-bit addition */
extern const struct selftest_workload workload_avx512;      /* 32, by the same at 512 bits */
extern const struct selftest_workload workload_mispredicts; /* a branch that goes either way at random */
extern const struct selftest_workload workload_misses;      /* the flush of a line that is then loaded */

constexpr int CHAIN_LENGTH = 100;
