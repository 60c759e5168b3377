/* The MSR addresses of the core counters, and the encoding of their control registers. */
#pragma once

#include "pmu/events/pass.h"

/* The event select of a general counter, or IA32_FIXED_CTR_CTRL for a fixed counter. */
uint32_t counter_get_control_msr(const struct pmu *pmu, unsigned counter);

/* The counter's bits in that register, and their value with the counter enabled. */
uint64_t counter_get_control_mask(unsigned counter);
uint64_t counter_encode_control(const struct counter_config *config);

/* The alias that accepts full-width writes, if the PMU has one. */
uint32_t counter_get_value_msr(const struct pmu *pmu, unsigned counter);

uint32_t counter_get_rdpmc_index(unsigned counter);

/* Requires caps.has_global_ctrl. */
struct global_msrs {
    uint32_t control, status, status_clear;
};

struct global_msrs pmu_get_global_msrs(const struct pmu *pmu);
