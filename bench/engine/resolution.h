/* Measures the steps in which the TSC and the counters of a pass advance. */
#pragma once

#include "bench/engine/job.h"
#include "bench/engine/window_config.h"

/* On the acquired core, with the pass started; overwrites the job's windows. Fills `steps`, with 0 for a column that
 * does not advance with time. */
struct clock_resolution measure_resolution(struct measurement_job *job, enum window_kind kind,
                                           double steps[COLUMNS_MAX]);

/* The smallest difference between `values` that is more than the rounding of a fractional step; 1 if they differ by
 * less, and 0 if they are equal. Sorts them. */
double find_step(double *values, size_t count);
