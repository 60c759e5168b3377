#include "tools/pmuboot/report/value_change.h"

#include <math.h>
#include <stdlib.h>

/* An uncertainty is two standard deviations. A failure needs three, because a log has many results. */
static constexpr double FAILURE_MARGIN = 1.5;
/* An unstable result with at most this uncertainty can still be decided: a 5 % change exceeds the failure margin by
 * two standard deviations. */
static constexpr double DECIDABLE_UNCERTAINTY_PERCENT = 2;
/* Events per execution. A smaller count, such as one cache miss in a sample, never makes a comparison undecided. */
static constexpr double NEGLIGIBLE_COUNT = 0.01;
/* Decimal fractions are not exact in binary. */
static constexpr long double ROUNDING_TOLERANCE = 1 + 1e-9L;

bool is_time_unit(const char *unit)
{
    return strcmp(unit, "ticks") == 0 || strcmp(unit, "ref cycles") == 0;
}

/* A long double holds every 64-bit count exactly. */
struct value_change evaluate_value_change(const struct grid_cell *old, const struct grid_cell *new, const char *unit,
                                          double limit_percent)
{
    long double old_value = strtold(old->value, nullptr), new_value = strtold(new->value, nullptr);
    long double one_percent = fabsl(old_value) / 100 * ROUNDING_TOLERANCE;
    struct value_change change = {
        .percent = new_value == old_value ? 0 : (double)(100 * (new_value - old_value) / fabsl(old_value)),
        .uncertainty = fmax(old->uncertainty, new->uncertainty),
        .core_types_differ = *old->core_type && *new->core_type && strcmp(old->core_type, new->core_type) != 0,
    };
    change.is_significant = fabsl(new_value - old_value) > change.uncertainty * ROUNDING_TOLERANCE;

    bool is_scaled = is_time_unit(unit) && old->mhz > 0 && new->mhz > 0;
    long double at_old_frequency = is_scaled ? new_value * new->mhz / old->mhz : new_value;
    long double threshold =
        fmaxl(limit_percent * one_percent, FAILURE_MARGIN * change.uncertainty * ROUNDING_TOLERANCE);
    bool negligible = !*unit && fmaxl(old_value, new_value) + change.uncertainty < NEGLIGIBLE_COUNT;
    bool decidable = (old->stable && new->stable) || negligible ||
                     change.uncertainty <= fmax(limit_percent, DECIDABLE_UNCERTAINTY_PERCENT) * one_percent;
    long double difference = fabsl(at_old_frequency - old_value);
    /* An unchanged time at a different frequency is ambiguous: the code is memory-bound, or its cycle count changed. */
    if (difference > threshold)
        change.verdict = fabsl(new_value - old_value) > threshold && !change.core_types_differ ? CHANGE_OVER_LIMIT
                                                                                               : CHANGE_UNDECIDED;
    else if (difference > fmaxl(limit_percent * one_percent, change.uncertainty * ROUNDING_TOLERANCE) && !negligible)
        change.verdict = CHANGE_UNDECIDED;
    else
        change.verdict = decidable ? CHANGE_WITHIN_LIMIT : CHANGE_UNDECIDED;
    return change;
}
