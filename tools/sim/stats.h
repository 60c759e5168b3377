/* What `stats=FILE` reports of one core. */
#pragma once

#include "tools/sim/machine.h"

struct sim_stats {
    size_t msr_count, interval_count;
    struct sim_stats_msr {
        uint32_t address;
        bool written;
        uint64_t first, last;
    } *msrs;
    struct sim_stats_interval {
        bool is_acquired;
        uint64_t instructions, in_image, watched;
    } *intervals;
    uint64_t nmi_count;
};

/* Calls sim_core_access_msr() and records the first value of each MSR that is written. MSRs that QEMU implements are
 * recorded only if `is_acquired`. */
enum sim_msr_status sim_stats_access_msr(struct sim_stats *stats, struct sim_core *core, struct sim_msr_access *access,
                                         bool is_acquired);

/* Records the observed value of an MSR that QEMU implements. */
void sim_stats_record_msr(struct sim_stats *stats, uint32_t address, uint64_t value);

/* Adds the counts to the current interval, and starts a new interval if `is_acquired` has changed. */
void sim_stats_add_counts(struct sim_stats *stats, bool is_acquired, uint64_t instructions, uint64_t in_image,
                          uint64_t watched);

/* Writes `stats` as JSON Lines and frees its arrays. */
void sim_stats_write(struct sim_stats *stats, struct sim_core *core, FILE *file);
