/* Encodings of the events that every PMU is expected to have, for use without a name lookup. */
#pragma once

#include "pmu/cpu/pmu.h"

#define INTEL_EVENT_CORE_CYCLES    0x003c
#define INTEL_EVENT_LLC_REFERENCES 0x4f2e
#define INTEL_EVENT_LLC_MISSES     0x412e
#define AMD_EVENT_CYCLES           0x0076
#define EVENT_INSTRUCTIONS         0x00c0 /* The same for both vendors. */
#define AMD_EVENT_SMIS_RECEIVED    0x002b

enum { FIXED_INSTRUCTIONS = FIRST_FIXED_COUNTER, FIXED_CORE_CYCLES, FIXED_REFERENCE_CYCLES, FIXED_SLOTS };

static inline uint64_t pmu_get_cycles_config(const struct pmu *pmu)
{
    return pmu->caps.kind == PMU_INTEL ? INTEL_EVENT_CORE_CYCLES : AMD_EVENT_CYCLES;
}
