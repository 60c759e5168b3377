/* One round: a sample of each of a job's windows, taken close together. */
#pragma once

#include "bench/engine/job.h"
#include "bench/engine/sample_set.h"
#include "bench/engine/window_config.h"

struct sample_round {
    double values[COLUMNS_MAX][SERIES_KIND_COUNT]; /* With the transitions removed. */
    double transition_totals[COLUMNS_MAX];
    uint64_t transition_count;
    uint64_t counted_columns; /* A bit for each column whose two windows have differed in any round. */
    bool preempted;
    double cycles_per_tick; /* Core cycles per TSC tick, or 0. */
    double probe_ticks;     /* The slower of the sibling probes that followed the kernel's windows and the reference. */
    double (*batch)[SERIES_KIND_COUNT][BATCH_SIZE_MAX]; /* Scratch for each column, if the batch size is over 1. */
};

/* On the acquired core. `steps` has the resolution of each of `column_count` columns. */
[[nodiscard]] bool take_round(struct measurement_job *job, const double *steps, size_t column_count,
                              struct sample_round *round);

/* Adds the columns that count during the event probe to round->counted_columns. */
[[nodiscard]] bool probe_events(struct measurement_job *job, struct sample_round *round);

/* The set must have capacity left. */
void store_round(struct sample_set *set, const struct sample_round *round);
