/* Event encoding for the L3 PMU of AMD and Hygon, which has six counters in each CCX. */
#pragma once

#include "pmu/events/pass.h"

#define CH_L3_PMC_CFG0 0xc0010230 /* Control and counter registers alternate. */
#define CH_L3_PMC0     0xc0010231

/* Fields of ChL3PmcCfg. Those without 17H apply from family 19h. */
#define L3_17H_SLICE_MASK  BITS(51, 48)
#define L3_17H_THREAD_MASK BITS(63, 56)
#define L3_EN_ALL_SLICES   BIT(46)
#define L3_EN_ALL_CORES    BIT(47)
#define L3_SLICE_ID        BITS(50, 48)
#define L3_THREAD_MASK     BITS(57, 56)

/* Counts the event for every slice, core and thread of the CCX, unless `config` has a thread mask. */
struct msr_event encode_l3_event(const struct cpu_identity *cpu, uint64_t config, unsigned counter);

/* The error message for a CPU whose L3 PMU was not found. */
const char *get_l3_unavailable_reason(const struct cpu_identity *cpu);
