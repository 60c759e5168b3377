#include "bench/engine/sample_set.h"

#include <stdlib.h>
#include <string.h>

enum { ARRAY_SCRATCH, ARRAY_SPEEDS, ARRAY_FIRST_SERIES };

bool sample_set_allocate(struct sample_set *set, size_t column_count, size_t capacity)
{
    *set = (struct sample_set){ .estimate_column = column_count, .capacity = capacity };
    set->values = malloc((ARRAY_FIRST_SERIES + SERIES_KIND_COUNT * (column_count + 1)) * capacity * sizeof(double));
    return set->values;
}

void sample_set_free(struct sample_set *set)
{
    free(set->values);
    set->values = nullptr;
}

double *sample_set_get_series(const struct sample_set *set, size_t column, enum series_kind kind)
{
    return set->values + (ARRAY_FIRST_SERIES + SERIES_KIND_COUNT * column + kind) * set->capacity;
}

double *sample_set_get_speeds(const struct sample_set *set)
{
    return set->values + ARRAY_SPEEDS * set->capacity;
}

struct order_statistics sample_set_summarize_speeds(const struct sample_set *set, size_t first, size_t count)
{
    return compute_order_statistics(memcpy(set->values, sample_set_get_speeds(set) + first, count * sizeof(double)),
                                    count);
}

/* A speed far from its neighbours' comes from an interrupted reference chain. The others are used as they are, so that
 * the rounding of the TSC averages out. */
static double get_filtered_speed(const struct sample_set *set, size_t round)
{
    constexpr size_t NEIGHBOUR_COUNT = 5;
    constexpr double TOLERANCE = 0.005;
    size_t count = MIN(NEIGHBOUR_COUNT, set->count);
    size_t first = MIN(round - MIN(round, count / 2), set->count - count);
    double speed = sample_set_get_speeds(set)[round], median = sample_set_summarize_speeds(set, first, count).median;
    return compute_abs(speed - median) <= TOLERANCE * median ? speed : median;
}

void sample_set_convert_ticks(struct sample_set *set)
{
    double speed = 0;
    for (size_t round = 0; round < set->count; round++) {
        speed = get_filtered_speed(set, round);
        for (enum series_kind kind = 0; kind < SERIES_KIND_COUNT; kind++)
            sample_set_get_series(set, set->estimate_column, kind)[round] =
                sample_set_get_series(set, COLUMN_TSC, kind)[round] * speed;
    }
    set->steps[set->estimate_column] = set->steps[COLUMN_TSC] * speed;
    set->transition_totals[set->estimate_column] = set->transition_totals[COLUMN_TSC] * speed;
}

struct paired_samples sample_set_get_pairs(const struct sample_set *set, size_t column, enum series_kind subtracted)
{
    return (struct paired_samples){ sample_set_get_series(set, column, subtracted),
                                    sample_set_get_series(set, column, SERIES_LONG), set->count, set->steps[column] };
}

struct estimate sample_set_compute_estimate(const struct sample_set *set, size_t column, enum series_kind subtracted,
                                            enum aggregate_kind aggregate)
{
    struct paired_samples samples = sample_set_get_pairs(set, column, subtracted);
    return compute_estimate(&samples, aggregate, set->values);
}
