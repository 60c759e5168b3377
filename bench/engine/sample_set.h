/* The samples of one pass: for each column, a value of the short window and one of the long window in each round. */
#pragma once

#include "bench/engine/estimate.h"
#include "bench/engine/window_run.h"
#include "lib/math/statistics.h"

/* SERIES_EMPTY_CALL is the short window as it was measured, where SERIES_SHORT is extrapolated. */
enum series_kind { SERIES_SHORT, SERIES_LONG, SERIES_EMPTY_CALL, SERIES_KIND_COUNT };

struct sample_set {
    size_t estimate_column; /* After the sample's columns: ticks converted into cycles by the reference chain. */
    size_t count, capacity;
    double *values;

    double steps[COLUMNS_MAX + 1];             /* As in struct paired_samples. */
    double transition_totals[COLUMNS_MAX + 1]; /* The transition cost subtracted in the last round. */
    uint64_t transition_count;                 /* The long window's minus the short window's. */
    size_t preempted_count;                    /* Rounds in which the thread was preempted. */
};

/* Call sample_set_free after a failure too. */
[[nodiscard]] bool sample_set_allocate(struct sample_set *set, size_t column_count, size_t capacity);
void sample_set_free(struct sample_set *set);

double *sample_set_get_series(const struct sample_set *set, size_t column, enum series_kind kind);

/* Core cycles per TSC tick in each round, or 0 where that is not known. */
double *sample_set_get_speeds(const struct sample_set *set);

/* Of `count` speeds from index `first`. */
struct order_statistics sample_set_summarize_speeds(const struct sample_set *set, size_t first, size_t count);

/* Fills in the estimate column from the TSC's column and the speeds. */
void sample_set_convert_ticks(struct sample_set *set);

/* The long window against the series `subtracted`. */
struct paired_samples sample_set_get_pairs(const struct sample_set *set, size_t column, enum series_kind subtracted);
struct estimate sample_set_compute_estimate(const struct sample_set *set, size_t column, enum series_kind subtracted,
                                            enum aggregate_kind aggregate);
