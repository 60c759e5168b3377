/* The size of a window, from measured times alone. The same arithmetic serves every backend. */
#pragma once

#include "lib/math/base.h"

struct window_config {
    size_t copies; /* Of the body, in the short window. */
    unsigned iterations;
};

/* All in TSC ticks. */
struct clock_resolution {
    double step;   /* Of the coarsest clock that is read. */
    double jitter; /* The spread of an empty window, as from the VM exits in it. */
};

/* The window duration at which step and jitter are negligible. At most `limit`, unless the step needs more. */
double compute_target_ticks(struct clock_resolution resolution, double limit);

/* A short window of about `target_ticks`, for a body of `execution_ticks`. */
struct window_config choose_timed_window(double execution_ticks, double target_ticks, size_t copies_max);

/* The executions of each window that are averaged into one sample, when one takes `call_ticks` with its setup. */
unsigned choose_batch_size(double call_ticks, double target_ticks);

constexpr unsigned BATCH_SIZE_MAX = 32;
