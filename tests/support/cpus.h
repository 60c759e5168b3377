/* Minimal CPU descriptions and a seeded random number generator, for unit tests and fuzzers. */
#pragma once

#include "pmu/cpu/pmu.h"

struct test_cpu {
    struct cpu_identity cpu;
    struct pmu pmu;
};

/* Each replays synthetic CPUID leaves, which stay loaded until the next call. `signature` is leaf 1's EAX. */
struct test_cpu test_cpu_create_intel(uint32_t signature, unsigned general_counters);
struct test_cpu test_cpu_create_amd(uint32_t signature);

/* The CPU whose CPUID leaves are loaded. */
struct test_cpu test_cpu_from_replay(void);

enum {
    SIGNATURE_SKYLAKE = 0x506e3,
    SIGNATURE_CASCADE_LAKE = 0x50657,
    SIGNATURE_SAPPHIRE_RAPIDS = 0x806f8,
    SIGNATURE_ZEN2 = 0x830f10,
    SIGNATURE_ZEN4 = 0xa10f11
};

/* SplitMix64. */
uint64_t test_random_generate(uint64_t *seed);
unsigned test_random_generate_below(uint64_t *seed, unsigned limit);
