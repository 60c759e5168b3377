/* A pass: the events that are counted simultaneously, with their counter assignment. */
#pragma once

#include "pmu/cpu/pmu.h"

enum ring_filter { RINGS_USER = 1, RINGS_KERNEL = 2, RINGS_ALL = RINGS_USER | RINGS_KERNEL };

struct counter_config {
    unsigned counter;
    uint64_t config; /* The event select without its ring, interrupt and enable bits. */
    enum ring_filter rings;
    bool interrupt;     /* On overflow. */
    bool merged;        /* AMD: this even counter also occupies the next, for increments above 15 per cycle. */
    uint32_t extra_msr; /* 0 for none. */
    uint64_t extra_value;
    size_t event_index; /* Index in evlist->events. */
};

/* A free-running counter outside the core PMU (APERF, energy, L3), read with RDMSR before and after a sample. */
struct msr_event {
    uint32_t msr;
    unsigned width;
    double scale;         /* Event units per register increment. */
    uint32_t control_msr; /* 0 for none; else it holds `control` during the pass. */
    uint64_t control;
    const char *writes;           /* Additional writes in the syntax of parse_msr_write, or nullptr. */
    unsigned target_microseconds; /* Sample duration at which resolution and read cost are negligible. */
    bool low_resolution;          /* A sample shorter than half of target_microseconds is invalid. */
    size_t event_index;
};

enum { PASS_COUNTERS_MAX = 24, PASS_MSR_EVENTS_MAX = 12 };

struct pass {
    size_t counter_count, msr_event_count;
    struct counter_config counters[PASS_COUNTERS_MAX];
    struct msr_event msr_events[PASS_MSR_EVENTS_MAX];
};

/* The general counters on which one more event can join `pass` without starving any of its events. */
static inline uint64_t pass_get_free_counters(const struct pass *pass, const struct pmu *pmu)
{
    uint64_t free_mask = pmu->state.usable & GENERAL_COUNTERS;
    unsigned cost = 0;
    for (const struct counter_config *config = pass->counters; config < pass->counters + pass->counter_count;
         config++) {
        free_mask &= ~((config->merged ? UINT64_C(3) : 1) << config->counter);
        cost += pmu_get_event_cost(pmu, config->merged);
    }
    return cost < count_set_bits(pmu->state.usable) ? free_mask : 0;
}
