/* Which logical CPUs share a cache or a counter. */
#pragma once

#include "pmu/cpu/identity.h"

/* Intel's and AMD's cache leaves have the same layout, with one subleaf for each cache. */
#define LEAF_CACHES       4
#define LEAF_AMD_CACHES   0x8000001d
#define CACHE_EAX_TYPE    BITS(4, 0)
#define CACHE_EAX_LEVEL   BITS(7, 5)
#define CACHE_EAX_SHARING BITS(25, 14)

/* The logical CPUs that share one instance of a counter. */
enum pmu_scope { PMU_SCOPE_THREAD, PMU_SCOPE_CORE, PMU_SCOPE_L3_DOMAIN, PMU_SCOPE_PACKAGE };

/* Must run on the CPU with `apic_id`. Returns an ID common to all CPUs that share its last-level cache. */
uint32_t topology_get_l3_domain(const struct cpu_identity *cpu, uint32_t apic_id);
