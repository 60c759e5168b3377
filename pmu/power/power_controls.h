/* Computes the MSR bits that control turbo, the P-state and the prefetchers. */
#pragma once

#include "lib/text/error.h"
#include "pmu/cpu/identity.h"

struct msr_setting {
    uint32_t address;
    uint64_t mask, bits; /* A mask of 0 means that no write is needed. */
};

enum { CONTROL_MSRS_MAX = 3 };

/* These functions run on the acquired CPU and leave its MSRs unchanged. */

[[nodiscard]] bool get_turbo_setting(const struct cpu_identity *cpu, bool enable, struct msr_setting *setting,
                                     struct error *error);

/* `pstate` is the vendor's number: on Intel a ratio to the bus clock, on AMD an index from 0, the fastest. */
[[nodiscard]] bool get_pstate_setting(const struct cpu_identity *cpu, uint64_t pstate, struct msr_setting *setting,
                                      struct error *error);

/* `list` is "on" or "off" for all, or such as "l2=off,l1=on"; later items win. Unused `settings` are zeroed. */
[[nodiscard]] bool get_prefetch_settings(const struct cpu_identity *cpu, const char *list,
                                         struct msr_setting settings[CONTROL_MSRS_MAX], struct error *error);
