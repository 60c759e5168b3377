/* How a kernel is measured. Unless noted, 0 leaves the choice to the engine. */
#pragma once

#include "lib/math/base.h"

enum window_kind { WINDOW_AUTO, WINDOW_GATE, WINDOW_READ };
enum aggregate_kind { AGGREGATE_MEDIAN, AGGREGATE_MEAN, AGGREGATE_MINIMUM, AGGREGATE_MAXIMUM };
enum baseline_kind { BASELINE_HALF, BASELINE_EMPTY };
enum cold_flag { COLD_CACHE = 1, COLD_PREDICTOR = 2 };

struct measurement_config {
    enum window_kind window;
    enum aggregate_kind aggregate;
    enum baseline_kind baseline;
    unsigned unroll;          /* Copies of the body in the long window minus those in the short one. */
    unsigned loop;            /* Iterations of a loop around the copies; 1 for no loop. */
    unsigned sample_count;    /* A fixed count, instead of sampling until convergence. */
    unsigned align;           /* The first copy's offset from a 64-byte boundary. */
    unsigned ring;            /* 0 or 3. */
    unsigned warm_up_samples; /* 0 for none. */
    unsigned warm_up_ms;      /* 0 for none. */
    unsigned timeout_ms;      /* For one sample of a user's code; 0 for none. */
    unsigned cold;            /* Of enum cold_flag. */
    const char *range;        /* A symbol or START-END; nullptr for the whole kernel. */
    bool skips_sibling_wait;  /* The caller repeats a measurement that had a busy sibling. */
    bool verbose;             /* Not used by the engine: the caller logs each sample and the schedule. */
};
