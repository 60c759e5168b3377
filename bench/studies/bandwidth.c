/* Bandwidth against working-set size, with the widest vectors that the core supports. */
#include <stdio.h>
#include <string.h>

#include "bench/studies/study.h"

enum stream_kind { STREAM_READ, STREAM_WRITE, STREAM_COPY, STREAM_KIND_COUNT };
static const char *const stream_names[STREAM_KIND_COUNT] = { "read", "write", "copy" };

extern const struct machine_code code_read_xmm, code_write_xmm, code_copy_xmm, code_floats_xmm;
extern const struct machine_code code_read_ymm, code_write_ymm, code_copy_ymm, code_floats_ymm;
extern const struct machine_code code_read_zmm, code_write_zmm, code_copy_zmm, code_floats_zmm;

static const struct vector_width {
    const char *name, *required_features;
    const struct machine_code *setup;
    const struct machine_code *streams[STREAM_KIND_COUNT];
} widths[] = {
    { "zmm", "avx512f", &code_floats_zmm, { &code_read_zmm, &code_write_zmm, &code_copy_zmm } },
    { "ymm", "avx", &code_floats_ymm, { &code_read_ymm, &code_write_ymm, &code_copy_ymm } },
    { "xmm", "", &code_floats_xmm, { &code_read_xmm, &code_write_xmm, &code_copy_xmm } },
};

static const struct vector_width *get_widest_vector(const struct sweep_context *context)
{
    char missing[FEATURE_NAME_SIZE];
    const struct vector_width *width = widths;
    while (!has_cpu_features(context->features, width->required_features, missing))
        width++;
    return width;
}

static void build_stream(const struct sweep_context *context, const struct sweep *sweep, uint64_t bytes,
                         struct sweep_kernel *kernel)
{
    const struct vector_width *width = get_widest_vector(context);
    emit_code(&kernel->body, width->streams[sweep->parameter]);
    kernel->setup = width->setup;
    kernel->size = kernel->operations = sweep->parameter == STREAM_COPY ? bytes / 2 : bytes;
    kernel->iterations = MAX(4 * MIB / bytes, 1);
}

static void log_bandwidth_at(const struct sweep_context *context, const struct curve *curve, const char *level_name,
                             enum stream_kind stream, uint64_t bytes)
{
    const struct curve_point *point = nullptr;
    for (size_t i = 0; i < curve->count && curve->points[i].x <= bytes; i++)
        point = &curve->points[i];
    if (!point || 2 * point->x <= bytes)
        return; /* The sweep did not reach this size. */
    char name[32], message[48];
    (void)snprintf(name, sizeof name, "%s_%s_bandwidth", level_name, stream_names[stream]);
    (void)snprintf(message, sizeof message, "over %llu %s",
                   (unsigned long long)(point->x / (point->x % MIB ? KIB : MIB)), point->x % MIB ? "KiB" : "MiB");
    study_log_value(context, name, point, "bytes", message);
}

static void measure_bandwidth(struct sweep_context *context, enum stream_kind stream)
{
    struct sweep sweep = { .x_unit = "bytes", .rate_unit = "bytes", .build = build_stream, .parameter = stream };
    sweep.series = get_widest_vector(context)->name;
    struct curve curve = curve_create_geometric(8 * KIB, sweep_get_uncached_size(context), 1);
    if (!sweep_map_curve_buffer(context, &curve, 1, 0))
        return;
    memset(context->buffer.bytes, 1, context->buffer.size); /* Some cores move zeros faster. */
    if (!sweep_measure_curve(context, &sweep, &curve))
        return;

    /* For each cache, a size well below its CPUID size and well above that of the previous level. */
    static const char *const level_names[CACHE_LEVELS] = { "l1", "l2", "l3" };
    const uint64_t *sizes = context->features->data_cache;
    for (unsigned i = 0; i < CACHE_LEVELS; i++)
        log_bandwidth_at(context, &curve, level_names[i], stream,
                         i ? MIN(sizes[i] / 2, 6 * sizes[i - 1]) : sizes[i] / 2);
    log_bandwidth_at(context, &curve, "memory", stream, sweep_get_uncached_size(context));
}

STUDY("memory", read_bandwidth, "vector loads: bytes a cycle from each cache, and from memory")
{
    measure_bandwidth(context, STREAM_READ);
}

STUDY("memory", write_bandwidth, "vector stores: bytes a cycle to each cache, and to memory")
{
    measure_bandwidth(context, STREAM_WRITE);
}

STUDY("memory", copy_bandwidth, "from one half of the working set to the other: bytes copied a cycle")
{
    measure_bandwidth(context, STREAM_COPY);
}
