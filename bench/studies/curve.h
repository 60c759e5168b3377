/* Curves of time against a size parameter, and the detection of their steps. */
#pragma once

#include "lib/math/base.h"

enum { CURVE_POINTS_MAX = 160 };

/* Times are for one operation. */
struct curve_point {
    uint64_t x;
    double time; /* In the unit of sweep_context.clock_event. */
    double nanoseconds;
    bool is_disturbed; /* Every measurement of it had a busy sibling thread or was preempted. */
};

struct curve {
    size_t count;
    struct curve_point points[CURVE_POINTS_MAX];
};

struct curve curve_create_linear(uint64_t first, uint64_t last, uint64_t step);

/* `per_doubling` equal steps between powers of two. `first` is a power of two, and at least `per_doubling`. */
struct curve curve_create_geometric(uint64_t first, uint64_t last, unsigned per_doubling);

/* A flat interval of a curve. The pointers point into the curve. */
struct curve_plateau {
    const struct curve_point *median;
    const struct curve_point *last; /* The point before the step to the next plateau, or nullptr. */
};

/* Finds up to `max_count` plateaus, each at least `ratio` times as slow as the previous one. Returns their count. */
size_t curve_find_plateaus(const struct curve *curve, double ratio, struct curve_plateau *plateaus, size_t max_count);

/* Interpolates the `x` above which the curve stays over `time`, and returns the next point. */
const struct curve_point *curve_find_crossing(const struct curve *curve, double time, double *x);

/* For a sloping curve with one step: returns the point before the step, or nullptr if there is no clear step. */
const struct curve_point *curve_find_step(const struct curve *curve);

/* For a flat curve that then rises: returns the point before the rise, or nullptr if it rises by less than 50 %. */
const struct curve_point *curve_find_knee(const struct curve *curve);

/* Returns (`slow` - `fast`) / `count`, in both time units. */
struct curve_point subtract_points(const struct curve_point *slow, const struct curve_point *fast, double count);
