#include "bench/studies/curve.h"

#include "lib/math/statistics.h"

static void add_point(struct curve *curve, uint64_t x)
{
    if (curve->count < CURVE_POINTS_MAX)
        curve->points[curve->count++].x = x;
}

struct curve curve_create_linear(uint64_t first, uint64_t last, uint64_t step)
{
    struct curve curve = {};
    for (uint64_t x = first; x <= last; x += step)
        add_point(&curve, x);
    return curve;
}

struct curve curve_create_geometric(uint64_t first, uint64_t last, unsigned per_doubling)
{
    struct curve curve = {};
    for (uint64_t power = first; power <= last; power *= 2)
        for (uint64_t x = power; x < 2 * power && x <= last; x += power / per_doubling)
            add_point(&curve, x);
    return curve;
}

/* Noise only adds time, and these curves are nondecreasing, so each point is at most the minimum of the later ones. */
static void compute_lower_envelope(const struct curve *curve, double *times)
{
    for (size_t i = curve->count; i-- > 0;)
        times[i] = i + 1 < curve->count ? MIN(curve->points[i].time, times[i + 1]) : curve->points[i].time;
}

static size_t find_steepest_step(const double *times, size_t from, size_t to)
{
    size_t steepest = from;
    for (size_t i = from; i < to; i++)
        if (times[i + 1] / times[i] > times[steepest + 1] / times[steepest])
            steepest = i;
    return steepest;
}

static const struct curve_point *find_median_point(const struct curve *curve, size_t first, size_t last)
{
    double times[CURVE_POINTS_MAX];
    for (size_t i = first; i <= last; i++)
        times[i - first] = curve->points[i].time;
    double median = compute_order_statistics(times, last - first + 1).median;
    while (curve->points[first].time != median)
        first++;
    return &curve->points[first];
}

size_t curve_find_plateaus(const struct curve *curve, double ratio, struct curve_plateau *plateaus, size_t max_count)
{
    enum { FLAT_POINTS = 3 };
    const double flat_ratio_max = 1.15;
    double times[CURVE_POINTS_MAX];
    compute_lower_envelope(curve, times);

    size_t count = 0, flat_end = 0, widest = 0;
    double plateau_time = 0;
    for (size_t start = 0, end; start < curve->count; start = end + 1) {
        for (end = start; end + 1 < curve->count && times[end + 1] <= times[start] * flat_ratio_max;)
            end++;
        if (end - start + 1 < FLAT_POINTS) {
            end = start;
            continue;
        }
        size_t middle = (start + end) / 2;
        if (times[middle] >= plateau_time * ratio) {
            if (count)
                plateaus[count - 1].last = &curve->points[find_steepest_step(times, flat_end, start)];
            if (count == max_count)
                break;
            count++, widest = 0;
            plateau_time = times[middle];
        }
        /* The first flat interval of a plateau may be the end of the preceding slope, so use the widest. */
        if (end - start > widest) {
            widest = end - start;
            plateaus[count - 1] = (struct curve_plateau){ .median = find_median_point(curve, start, end) };
        }
        flat_end = end;
    }
    return count;
}

const struct curve_point *curve_find_crossing(const struct curve *curve, double time, double *x)
{
    double times[CURVE_POINTS_MAX] = {};
    compute_lower_envelope(curve, times);
    size_t next = 1;
    while (next + 1 < curve->count && times[next] <= time)
        next++;
    double delta = times[next] - times[next - 1], fraction = delta > 0 ? (time - times[next - 1]) / delta : 0;
    double from = (double)curve->points[next - 1].x, to = (double)curve->points[next].x;
    *x = from + MIN(MAX(fraction, 0), 1) * (to - from);
    return &curve->points[next];
}

const struct curve_point *curve_find_step(const struct curve *curve)
{
    enum { WIDTH = 4 }; /* The maximum number of points that a step spans. */
    const double min_ratio = 1.3;
    double times[CURVE_POINTS_MAX], max_ratio = min_ratio;
    compute_lower_envelope(curve, times);

    const struct curve_point *found = nullptr;
    for (size_t i = 0; i + WIDTH < curve->count; i++) {
        if (times[i + WIDTH] / times[i] > max_ratio) {
            max_ratio = times[i + WIDTH] / times[i];
            found = &curve->points[find_steepest_step(times, i, i + WIDTH)];
        }
    }
    return found;
}

const struct curve_point *curve_find_knee(const struct curve *curve)
{
    enum { FLAT_POINTS = 3 };
    const double min_ratio = 1.5, onset_fraction = 0.1;
    double times[CURVE_POINTS_MAX];
    compute_lower_envelope(curve, times);
    if (curve->count <= FLAT_POINTS)
        return nullptr;

    double low = times[FLAT_POINTS - 1], high = times[curve->count - 1];
    if (high < low * min_ratio)
        return nullptr;
    size_t last = 0;
    while (times[last + 1] <= low + (high - low) * onset_fraction)
        last++;
    return &curve->points[last];
}

struct curve_point subtract_points(const struct curve_point *slow, const struct curve_point *fast, double count)
{
    return (struct curve_point){ slow->x, (slow->time - fast->time) / count,
                                 (slow->nanoseconds - fast->nanoseconds) / count,
                                 slow->is_disturbed || fast->is_disturbed };
}
