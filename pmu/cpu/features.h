/* The instruction sets and cache sizes that CPUID reports for the current CPU. */
#pragma once

#include "pmu/cpu/identity.h"

enum { CACHE_LEVELS = 3, FEATURE_NAME_SIZE = 24 };

/* A size of 0 means that CPUID does not report it. */
struct cpu_features {
    uint64_t present;                  /* One bit for each row of feature_table. */
    uint64_t data_cache[CACHE_LEVELS]; /* Bytes, from level 1. */
    unsigned data_tlb[2];              /* Entries for 4 KiB pages, from level 1. */
};

struct cpu_features read_cpu_features(void);

/* `names` is a space-separated list of /proc/cpuinfo flags. On false, `missing_name` is the first one that is absent.
 */
bool has_cpu_features(const struct cpu_features *features, const char *names, char missing_name[FEATURE_NAME_SIZE]);
