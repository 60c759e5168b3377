/* The statistics of one column: from the samples of a short and a long window to a value and its uncertainty. */
#pragma once

#include "bench/engine/measurement_config.h"

struct paired_samples {
    const double *short_values, *long_values; /* In sampling order. */
    size_t count;                             /* At least 1. */
    double step;                              /* The resolution of a column that advances with time; otherwise 0. */
};

/* In counts of a whole window, with the short window's subtracted. */
struct estimate {
    double value;
    double uncertainty; /* The half-width of the interval that holds a second run's value 19 times in 20. */
    double minimum, maximum, spread;
    double lower_bound, upper_bound; /* Each extreme of the long window minus the opposite one of the short. */
};

/* The median, refined below `step` by averaging the values around it. Sorts `values`. */
double compute_refined_median(double *values, size_t count, double step);

/* `scratch` has capacity for samples->count values. */
struct estimate compute_estimate(const struct paired_samples *samples, enum aggregate_kind aggregate, double *scratch);

/* Whether a second run should agree within 2 % or one count. */
bool estimate_is_stable(const struct estimate *estimate);

/* Whether the uncertainty is at most 0.03 % of the value, or half a count. */
bool estimate_has_converged(const struct estimate *estimate);
