/* Converts TSC ticks to core cycles, without a counter, by timing dependency chains of known latency.
 *
 * ADD has a latency of 1 on every core, but a busy SMT sibling delays an ADD chain by several percent, and slower
 * instructions far less. So ADD only determines the others' integer latencies; the least delayed chain is used. */
#pragma once

#include "bench/engine/window_run.h"
#include "bench/session/session.h"

enum { REFERENCE_CHAIN_COUNT = 4 };

/* The calibration of one core. Starts zeroed. */
struct cycle_calibration {
    uint64_t timestamp;                        /* In TSC ticks. */
    unsigned latencies[REFERENCE_CHAIN_COUNT]; /* 0 for a chain that cannot be used. */
    double speeds[REFERENCE_CHAIN_COUNT];
    double empty_ticks;    /* Of a window with no code. */
    double best_nop_width; /* Of the sibling probe, over all calibrations. */
};

/* On an acquired core. Overwrites the start of the code space. */
void calibrate_reference_chains(struct cycle_calibration *calibration, const struct memory_region *space,
                                const struct core *core);

/* Emits a short and a long window of the best chain whose instruction is not in `measured`. Returns their difference in
 * cycles. */
double emit_reference_windows(struct emitter *emitter, const struct cycle_calibration *calibration,
                              const struct machine_code *measured, struct window pair[2]);

double compute_cycles_per_tick(double cycles, const struct window_sample pair[2]);

/* From the ratio of a chain's time to the ADD chain's. Returns `latency_min`, which may be 0, if the ratio gives none.
 */
unsigned infer_chain_latency(double ratio, unsigned latency_min);
