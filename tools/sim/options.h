/* The plugin's arguments. docs/simulator.md describes each. */
#pragma once

#include "tools/sim/support.h"

#define SIM_DEFECTS(X)                                                                                                 \
    X(STUCK, "stuck")                                                                                                  \
    X(STUCK_FIXED, "stuck-fixed")                                                                                      \
    X(DEAD, "dead")                                                                                                    \
    X(OVERCOUNT, "overcount")                                                                                          \
    X(UNDERCOUNT, "undercount")                                                                                        \
    X(HIGH_2_32, "high-2-32")                                                                                          \
    X(CREEP, "creep")                                                                                                  \
    X(NARROW, "narrow")                                                                                                \
    X(NO_INTERRUPT, "no-interrupt")                                                                                    \
    X(SPURIOUS_INTERRUPT, "spurious-interrupt")                                                                        \
    X(NO_STATUS, "no-status")                                                                                          \
    X(STICKY_STATUS, "sticky-status")                                                                                  \
    X(RING_IGNORED, "ring-ignored")                                                                                    \
    X(GATE_IGNORED, "gate-ignored")                                                                                    \
    X(ENABLE_IGNORED, "enable-ignored")                                                                                \
    X(CMASK_IGNORED, "cmask-ignored")                                                                                  \
    X(INVERT_IGNORED, "invert-ignored")                                                                                \
    X(EDGE_IGNORED, "edge-ignored")                                                                                    \
    X(WRITE_ALIAS, "write-alias")                                                                                      \
    X(NO_SIGN_EXTENSION, "no-sign-extension")                                                                          \
    X(TRUNCATED_WRITE, "truncated-write")                                                                              \
    X(RDPMC_MISMATCH, "rdpmc-mismatch")                                                                                \
    X(PCE_IGNORED, "pce-ignored")                                                                                      \
    X(PCE_DENIED, "pce-denied")                                                                                        \
    X(ABSENT_READABLE, "absent-readable")                                                                              \
    X(MISSING_COUNTER, "missing-counter")                                                                              \
    X(TAKEN_ONLY, "taken-only")                                                                                        \
    X(NO_MISPREDICTS, "no-mispredicts")                                                                                \
    X(NO_CACHE_MISSES, "no-cache-misses")                                                                              \
    X(NO_AVX512_FLOPS, "no-avx512-flops")

#define SIM_DEFECT_CONSTANT(constant, name) DEFECT_##constant,
enum sim_defect { SIM_DEFECTS(SIM_DEFECT_CONSTANT) };

enum sim_lock { LOCK_TURBO, LOCK_PSTATE, LOCK_PREFETCH };

enum { SIM_INSTRUCTION_SIZE_MAX = 15, SIM_DEFECT_CPUS = 64 };

struct sim_options {
    const char *pmu_model, *cpuid_path, *stats_path;
    uint64_t cpuid_cpu; /* UINT64_MAX: the dump's first */
    bool any_event, pmu_faults, aux_faults, l3_hidden, hwp, throttled, hypervisor_hidden, pstates_out_of_band,
        avx512_count_only;
    uint64_t defects, cpu_defects[SIM_DEFECT_CPUS]; /* for all vCPUs, and per vCPU */
    uint64_t defect_counter, locks;
    uint64_t firmware_counters, scale, width;
    uint64_t smi_every, nmi_every;
    uint64_t read_jitter, base_mhz, watts;
    uint64_t skid, interrupt_overcount, frontend_stall, host_counters, sibling_span;
    double aperf_ratio, tsc_step, reference_step;
    uint8_t watch[SIM_INSTRUCTION_SIZE_MAX];
    size_t watch_length;
};

/* Parses `arguments` of the form KEY=VALUE. `options` keeps pointers into them. */
bool sim_options_parse(struct sim_options *options, int count, char *const *arguments, char *message);
