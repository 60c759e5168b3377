#include "bench/engine/estimate.h"

#include <string.h>

#include "lib/math/statistics.h"

constexpr size_t BATCHES_MAX = 8;

/* A reading of a clock that advances in steps is rounded up or down in proportion to its true value, so the mean is
 * unbiased and the median is not. The radius keeps all of those readings, and no interrupted sample. */
double compute_refined_median(double *values, size_t count, double step)
{
    struct order_statistics summary = compute_order_statistics(values, count);
    double radius = step > 0 ? 2.5 * step + 1.5 * summary.spread : 0, sum = 0;
    size_t near_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (compute_abs(values[i] - summary.median) <= radius) {
            sum += values[i] - summary.median;
            near_count++;
        }
    }
    return summary.median + sum / (double)near_count;
}

static struct order_statistics summarize_copy(const double *values, size_t count, double *scratch)
{
    return compute_order_statistics(memcpy(scratch, values, count * sizeof *values), count);
}

/* The two windows of a round are subtracted first, because they ran under the same conditions. Leaves the sorted
 * differences in `scratch`. */
static double compute_typical_difference(const struct paired_samples *samples, enum aggregate_kind aggregate,
                                         double *scratch)
{
    for (size_t i = 0; i < samples->count; i++)
        scratch[i] = samples->long_values[i] - samples->short_values[i];
    return aggregate == AGGREGATE_MEAN ? compute_order_statistics(scratch, samples->count).trimmed_mean
                                       : compute_refined_median(scratch, samples->count, samples->step);
}

static bool is_min_or_max(enum aggregate_kind aggregate)
{
    return aggregate == AGGREGATE_MINIMUM || aggregate == AGGREGATE_MAXIMUM;
}

/* Noise only adds counts. So the two minima can be subtracted, but the short window's maximum is unrelated to the long
 * one's. */
static double compute_aggregate(const struct paired_samples *samples, enum aggregate_kind aggregate, double *scratch)
{
    double typical = compute_typical_difference(samples, aggregate, scratch);
    if (!is_min_or_max(aggregate))
        return typical;
    struct order_statistics shorter = summarize_copy(samples->short_values, samples->count, scratch);
    struct order_statistics longer = summarize_copy(samples->long_values, samples->count, scratch);
    return aggregate == AGGREGATE_MINIMUM ? MIN(longer.minimum - shorter.minimum, typical)
                                          : MAX(longer.maximum - shorter.median, typical);
}

/* By the method of batch means, which also sees noise that lasts for many samples. */
static double compute_uncertainty(const struct paired_samples *samples, enum aggregate_kind aggregate, double *scratch)
{
    static const double student_t[BATCHES_MAX] = { 0, 12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36 };
    size_t batch_count = MIN(samples->count, BATCHES_MAX);
    double batch_values[BATCHES_MAX], mean = 0, squares = 0;
    for (size_t i = 0; i < batch_count; i++) {
        size_t first = i * samples->count / batch_count, end = (i + 1) * samples->count / batch_count;
        struct paired_samples batch = { samples->short_values + first, samples->long_values + first, end - first,
                                        samples->step };
        batch_values[i] = compute_aggregate(&batch, aggregate, scratch);
        mean += batch_values[i] / (double)batch_count;
    }
    for (size_t i = 0; i < batch_count; i++)
        squares += (batch_values[i] - mean) * (batch_values[i] - mean);
    double variance = batch_count > 1 ? squares / (double)(batch_count - 1) : 0;

    /* An extreme does not improve with the number of samples. The factor 2 is for the second run's own error. */
    bool averages = !is_min_or_max(aggregate);
    double statistical = student_t[batch_count - 1] * compute_sqrt(2 * variance / (averages ? (double)batch_count : 1));
    return MAX(statistical, samples->step / (averages ? (double)samples->count : 1));
}

struct estimate compute_estimate(const struct paired_samples *samples, enum aggregate_kind aggregate, double *scratch)
{
    size_t count = samples->count;
    double typical = compute_typical_difference(samples, aggregate, scratch);
    bool is_constant = scratch[count / 4] == scratch[count - 1 - count / 4];
    struct order_statistics shorter = summarize_copy(samples->short_values, count, scratch);
    struct order_statistics longer = summarize_copy(samples->long_values, count, scratch);
    struct estimate estimate = {
        .value = is_min_or_max(aggregate) ? compute_aggregate(samples, aggregate, scratch) : typical,
        .spread = longer.spread,
        .lower_bound = longer.minimum - shorter.maximum,
        .upper_bound = longer.maximum - shorter.minimum,
    };
    estimate.minimum = MIN(longer.minimum - shorter.median, estimate.value);
    estimate.maximum = MAX(longer.maximum - shorter.median, estimate.value);

    /* A few interrupted samples cannot move the median of a count that is otherwise the same every time. */
    if (!is_constant || samples->step > 0 || is_min_or_max(aggregate))
        estimate.uncertainty = compute_uncertainty(samples, aggregate, scratch);
    if (count == 1 && samples->step > 0) /* One reading of a clock has an unknown error. */
        estimate.uncertainty = MAX(estimate.uncertainty, compute_abs(estimate.value));
    return estimate;
}

bool estimate_is_stable(const struct estimate *estimate)
{
    return estimate->uncertainty <= MAX(0.02 * compute_abs(estimate->value), 1);
}

bool estimate_has_converged(const struct estimate *estimate)
{
    return estimate->uncertainty <= MAX(0.0003 * compute_abs(estimate->value), 0.5);
}
