/* One CPU's PMU: CPUID capabilities, probed state and self-test verdicts. */
#pragma once

#include "pmu/cpu/clock.h"
#include "pmu/cpu/sensors.h"

/* A counter's number is its bit in Intel's global control: general counters from 0, fixed ones from 32. */
enum { FIRST_FIXED_COUNTER = 32, COUNTER_INDEX_COUNT = 48 };
#define GENERAL_COUNTERS BITS(31, 0)
#define FIXED_COUNTERS   BITS(47, 32)

enum pmu_kind { PMU_ABSENT, PMU_INTEL, PMU_AMD_LEGACY, PMU_AMD_EXTENDED, PMU_AMD_V2 };

/* Intel's architectural events, in CPUID's order. */
enum architectural_event {
    ARCH_CORE_CYCLES,
    ARCH_INSTRUCTIONS,
    ARCH_REFERENCE_CYCLES,
    ARCH_LLC_REFERENCES,
    ARCH_LLC_MISSES,
    ARCH_BRANCHES,
    ARCH_BRANCH_MISSES,
    ARCH_TOPDOWN_SLOTS,
    ARCH_TOPDOWN_BACKEND_BOUND,
    ARCH_TOPDOWN_BAD_SPECULATION,
    ARCH_TOPDOWN_FRONTEND_BOUND,
    ARCH_TOPDOWN_RETIRING,
};

/* What CPUID enumerates. Counter masks have a bit for each counter number. */
struct pmu_capabilities {
    enum pmu_kind kind;
    unsigned version; /* Intel's architectural version. */
    unsigned general_width, fixed_width;
    uint64_t enumerated;           /* Counter mask. */
    uint32_t architectural_events; /* One bit for each available architectural_event. */
    uint64_t config_bits;          /* The bits that an event's config may have. */
    bool full_width_writes;
    bool has_global_ctrl;      /* One write to a global control starts or stops every counter. */
    bool lfence_needs_de_cfg;  /* AMD before Zen 3: LFENCE waits for earlier instructions only if DE_CFG says so. */
    bool needs_reset_sequence; /* Nehalem and Westmere: errata AAK100, AAP53 and BD53. */
};

/* What the units' probes found on this core. */
struct pmu_state {
    uint64_t reserved; /* Counters that firmware or the CPU uses, or that starve. */
    uint64_t starved;  /* Counters that count alone but not together, because the hypervisor's host has too few. */
    uint64_t usable;   /* Counters that were seen to count, and are neither reserved nor disabled. */
    /* KVM passes AMD's Merge event to the host as an event of its own, beside the pair that the host allocates. */
    bool merge_needs_third_counter;
    bool has_smi_count_msr, has_l3;
    struct core_clocks clocks;
    struct cpu_sensors sensors;
    const char *error_message; /* If nothing counts and the probe knows why: the cause and the fix. */
};

/* Counters, controls and event configs that failed the self-test. */
struct pmu_selftest_verdicts {
    uint64_t disabled; /* Counter mask. */
    bool global_ctrl_disabled, global_status_disabled;
    size_t disabled_event_count;
    uint64_t disabled_events[24];
};

struct pmu {
    const struct pmu_ops *core_ops; /* The core unit; nullptr until pmu_probe_units has run. */
    struct pmu_capabilities caps;
    struct pmu_state state;
    struct pmu_selftest_verdicts selftest;
};

/* Uses only CPUID, so it also works on a dump. Every unreserved counter is marked usable until a probe runs. */
struct pmu enumerate_pmu(const struct cpu_identity *cpu);
bool cpu_enumerates_l3_pmu(const struct cpu_identity *cpu);

/* Such as "intel-v4" or "amd-v2". */
void pmu_format_name(const struct pmu *pmu, char *name, size_t size);

static inline bool counter_is_fixed(unsigned counter)
{
    return counter >= FIRST_FIXED_COUNTER;
}

static inline unsigned pmu_get_counter_width(const struct pmu *pmu, unsigned counter)
{
    return counter_is_fixed(counter) ? pmu->caps.fixed_width : pmu->caps.general_width;
}

/* The number of usable counters that one event consumes in a pass. */
static inline unsigned pmu_get_event_cost(const struct pmu *pmu, bool merged)
{
    return merged ? 2U + pmu->state.merge_needs_third_counter : 1;
}

static inline bool pmu_is_event_disabled(const struct pmu *pmu, uint64_t config)
{
    for (size_t i = 0; i < pmu->selftest.disabled_event_count; i++)
        if (pmu->selftest.disabled_events[i] == config)
            return true;
    return false;
}

/* Such as "general2" or "fixed0". */
enum { COUNTER_NAME_SIZE = 12 };
const char *format_counter_name(unsigned counter, char name[COUNTER_NAME_SIZE]);

/* Formats a counter mask, such as "general0-3 fixed1". An empty mask gives "". */
enum { COUNTER_SET_STRING_SIZE = 200 };
const char *format_counter_set(uint64_t counter_mask, char buffer[COUNTER_SET_STRING_SIZE]);
