/* Load latency against working-set size, page count and stride. */
#include <stdio.h>

#include "bench/studies/pointer_chain.h"

enum { LOADS_PER_SAMPLE = 2048 };

/* sweep->parameter is the stride. */
static void build_chase(const struct sweep_context *context, const struct sweep *sweep, uint64_t count,
                        struct sweep_kernel *kernel)
{
    build_pointer_chain(&context->buffer, count, sweep->parameter, CHAIN_SHUFFLED, kernel);
    emit_code(&kernel->body, &code_chase);
    kernel->setup = &code_chase_resume;
    /* No warm-up far above the last cache's size: building the chain has already evicted its start. */
    kernel->setup_once = count * CACHE_LINE <= sweep_get_uncached_size(context) / 2 ? &code_chase_warm_up : nullptr;
    kernel->iterations = LOADS_PER_SAMPLE / CHASE_LOADS;
    kernel->operations = CHASE_LOADS;
}

static void build_working_set(const struct sweep_context *context, const struct sweep *sweep, uint64_t bytes,
                              struct sweep_kernel *kernel)
{
    build_chase(context, sweep, bytes / CACHE_LINE, kernel);
}

/* Points lie slightly below round sizes, so that a sharp step has the round size between two points. */
enum { SIZE_SCALE_NUMERATOR = 29, SIZE_SCALE_DENOMINATOR = 32 };

/* Random page placement and adaptive replacement turn a step into a slope. About 40 % of the loads miss when the
 * working set equals the cache size. That size is rounded to the nearest that caches are built in. */
static void log_cache_size(const struct sweep_context *context, const char *name, const struct curve *curve,
                           const struct curve_plateau *plateau, bool is_last_level, uint64_t cpuid_value)
{
    const double miss_fraction = 0.4;
    if (!plateau->last || !plateau[1].median) {
        study_log_capacity(context, name, nullptr, "bytes", cpuid_value);
        return;
    }
    double low = plateau->median->time, size;
    /* The plateau of a shared last level can be too narrow to find, and the next one found is then memory. */
    double high = is_last_level ? plateau[1].median->time : MIN(plateau[1].median->time, 5 * low);
    const struct curve_point *next_point = curve_find_crossing(curve, low + miss_fraction * (high - low), &size);
    uint64_t power = BIT(63 - __builtin_clzll((uint64_t)size));
    double fraction = size / (double)power;
    uint64_t quarters = fraction < 1.22 ? 4 : fraction < 1.73 ? 6 : 8;
    if (power >= MIB && fraction >= 1.12 && fraction < 1.37) /* No x86 cache below 1 MiB is 1.25 * 2^n. */
        quarters = 5;
    struct curve_point step[2] = { { .x = power / 4 * quarters }, *next_point };
    if (next_point->x <= step[0].x && next_point + 1 < curve->points + curve->count)
        step[1] = next_point[1];
    study_log_capacity(context, name, step, "bytes", cpuid_value);
}

STUDY("memory", load_latency_by_size, "a random pointer chase: the size and latency of each cache, and of memory")
{
    static const struct sweep sweep = { .series = "random",
                                        .x_unit = "bytes",
                                        .build = build_working_set,
                                        .parameter = CACHE_LINE,
                                        .retry_timeout_ms = 1200 };
    struct curve curve = curve_create_geometric(8 * KIB, sweep_get_uncached_size(context), 4);
    for (size_t i = 0; i < curve.count; i++)
        curve.points[i].x = curve.points[i].x / SIZE_SCALE_DENOMINATOR * SIZE_SCALE_NUMERATOR;
    if (!sweep_map_curve_buffer(context, &curve, 1, 0) || !sweep_measure_curve(context, &sweep, &curve))
        return;

    /* Each cache of any x86 core is over twice as slow as the one before; a TLB miss adds less than that. */
    struct curve_plateau plateaus[CACHE_LEVELS + 1] = {};
    size_t count = curve_find_plateaus(&curve, 2, plateaus, ARRAY_LENGTH(plateaus));
    const uint64_t *sizes = context->features->data_cache;
    for (unsigned i = 0; i < CACHE_LEVELS; i++) {
        if (!plateaus[i].last && !sizes[i])
            continue;
        char name[16];
        (void)snprintf(name, sizeof name, "l%u_size", i + 1);
        log_cache_size(context, name, &curve, &plateaus[i], i + 1 == CACHE_LEVELS || !sizes[i + 1], sizes[i]);
        (void)snprintf(name, sizeof name, "l%u_latency", i + 1);
        study_log_value(context, name, plateaus[i].last ? plateaus[i].median : nullptr, nullptr, nullptr);
    }
    const struct curve_point *largest = &curve.points[curve.count - 1];
    study_log_value(context, "memory_latency",
                    count > 1 && largest->x > sweep_get_uncached_size(context) / 2 ? largest : nullptr, nullptr,
                    nullptr);
}

/* Chases one line per page. The same number of contiguous lines gives the cache latency, which is subtracted. */
static void measure_tlb_capacity(struct sweep_context *context, const char *pages, size_t page_size, uint64_t max_count,
                                 unsigned tlb_levels)
{
    char packed_name[16];
    (void)snprintf(packed_name, sizeof packed_name, "%s-packed", pages);
    struct sweep sweep = { .series = pages, .x_unit = "pages", .build = build_chase };
    sweep.parameter = PAGE_AND_LINE(page_size);
    struct sweep packed_sweep = {
        .series = packed_name, .x_unit = "lines", .build = build_chase, .parameter = CACHE_LINE
    };
    struct curve curve = curve_create_geometric(4, max_count, 4);
    if (!sweep_map_curve_buffer(context, &curve, sweep.parameter, page_size))
        return;
    struct curve packed = curve;
    if (!sweep_measure_curve(context, &sweep, &curve) || !sweep_measure_curve(context, &packed_sweep, &packed))
        return;

    for (size_t i = 0; i < curve.count; i++)
        curve.points[i].time -= packed.points[i].time - packed.points[0].time;
    struct curve_plateau plateaus[3] = {};
    (void)curve_find_plateaus(&curve, 2, plateaus, ARRAY_LENGTH(plateaus));
    for (unsigned i = 0; i < tlb_levels; i++) {
        char name[24];
        (void)snprintf(name, sizeof name, "l%u_tlb_%s", i + 1, pages);
        study_log_capacity(context, name, plateaus[i].last, "pages",
                           page_size == 4 * KIB ? context->features->data_tlb[i] : 0);
    }
}

STUDY("memory", tlb_reach, "a chase through one line of each page: how many pages of each size the TLBs hold")
{
    measure_tlb_capacity(context, "4k", 4 * KIB, 32768, 2);
    measure_tlb_capacity(context, "2m", 2 * MIB, 256, 1); /* The L2 TLB covers more than most machines' memory. */
}

enum { COLD_NODES = 1024, STRIDE_MAX = 8192 };

static void build_cold_walk(const struct sweep_context *context, const struct sweep *sweep, uint64_t stride,
                            struct sweep_kernel *kernel)
{
    build_pointer_chain(&context->buffer, COLD_NODES, stride, (enum chain_order)sweep->parameter, kernel);
    emit_code(&kernel->body, &code_chase);
    kernel->setup = &code_chase_flush;
    kernel->iterations = COLD_NODES / CHASE_LOADS;
    kernel->operations = CHASE_LOADS;
}

STUDY("memory", prefetchers, "a chase through flushed lines at each stride: how far the prefetchers follow")
{
    static const struct sweep strided = {
        .series = "strided", .x_unit = "bytes", .build = build_cold_walk, .parameter = CHAIN_ASCENDING
    };
    static const struct sweep shuffled = {
        .series = "random", .x_unit = "bytes", .build = build_cold_walk, .parameter = CHAIN_SHUFFLED
    };
    struct curve curve = curve_create_geometric(CACHE_LINE, STRIDE_MAX, 1);
    struct curve random_curve = curve_create_linear(PAGE_AND_LINE(4 * KIB), PAGE_AND_LINE(4 * KIB), 1);
    if (!sweep_map_buffer(context, COLD_NODES * STRIDE_MAX) || !sweep_measure_curve(context, &strided, &curve) ||
        !sweep_measure_curve(context, &shuffled, &random_curve))
        return;

    const struct curve_point *point = curve.points, *end = curve.points + curve.count;
    while (point < end && point->time < random_curve.points[0].time / 2)
        point++;
    study_log_value(context, "sequential_latency", &curve.points[0], nullptr, "from memory, one line after another");
    study_log_value(context, "random_latency", &random_curve.points[0], nullptr, "from memory, with no help");
    study_log_capacity(context, "prefetch_stride", point > curve.points && point < end ? point - 1 : nullptr, "bytes",
                       0);
}
