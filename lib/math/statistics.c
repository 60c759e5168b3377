#include "lib/math/statistics.h"

#include "lib/math/sort.h"

static int compare_doubles(const void *a, const void *b)
{
    return *(const double *)a > *(const double *)b ? 1 : -(*(const double *)a < *(const double *)b);
}

struct order_statistics compute_order_statistics(double *values, size_t count)
{
    sort_array(values, count, sizeof *values, compare_doubles);
    size_t fifth = count / 5, quarter = count / 4;
    double sum = 0;
    for (size_t i = fifth; i < count - fifth; i++)
        sum += values[i];
    return (struct order_statistics){
        .minimum = values[0],
        .median = values[count / 2],
        .maximum = values[count - 1],
        .spread = values[count - 1 - quarter] - values[quarter],
        .trimmed_mean = sum / (double)(count - 2 * fifth),
    };
}
