#pragma once

#include "lib/math/base.h"

struct order_statistics {
    double minimum, median, maximum;
    double spread;       /* Interquartile range. */
    double trimmed_mean; /* Excludes the lowest and the highest 20 %. */
};

/* Sorts `values` in place; `count` must be at least 1. The median of an even count is the upper middle value. */
struct order_statistics compute_order_statistics(double *values, size_t count);

/* __builtin_sqrt would call libm to set errno, and the image has no libm. */
static inline double compute_sqrt(double value)
{
    __asm__("sqrtsd %0, %0" : "+x"(value));
    return value;
}

static inline double compute_abs(double value)
{
    return __builtin_fabs(value);
}
