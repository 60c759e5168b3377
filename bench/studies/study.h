/* A study times a parameterized kernel, logs the curve, and derives results from it. */
#pragma once

#include "bench/engine/emitter.h"
#include "bench/kernels/builtin.h"
#include "bench/results/run.h"
#include "bench/studies/curve.h"
#include "pmu/cpu/features.h"

/* The state of a running study. A function that returns false has logged the reason, or the user has cancelled. */
struct sweep_context {
    struct run_context *run;
    const struct cpu_features *features;
    const char *study_name;
    bool is_selected_by_name;    /* Allows a longer run time. */
    struct memory_region buffer; /* Unmapped when the study ends. */
    const char *clock_event;     /* The event that timed the last point. */
};

struct study {
    struct suite_entry_info info;
    void (*run)(struct sweep_context *context);
};

REGISTRY_DECLARE(studies, struct study);

#define STUDY(group, name, summary)                                                                                    \
    static void run_##name(struct sweep_context *context);                                                             \
    static const struct study study_##name = { { group, #name, summary, "" }, run_##name };                            \
    REGISTRY_ADD(studies, struct study, study_##name);                                                                 \
    static void run_##name(struct sweep_context *context)

void study_run(const struct study *study, struct run_context *run, bool is_selected_by_name);

/* Under emulation a sweep only tests that its code runs: it is truncated, and has no derived results. */
static inline bool sweep_is_emulated(const struct sweep_context *context)
{
    return !context->run->core->capabilities.has_real_timing;
}

/* Returns a working-set size that has almost no cache hits. */
uint64_t sweep_get_uncached_size(const struct sweep_context *context);

/* Maps context->buffer, with 2 MiB pages if possible. */
[[nodiscard]] bool sweep_map_buffer(struct sweep_context *context, size_t size);

/* Maps `bytes_per_x` times the largest x, and drops points that do not fit in memory. A `page_size` of 0 selects pages
 * as sweep_map_buffer does. */
[[nodiscard]] bool sweep_map_curve_buffer(struct sweep_context *context, struct curve *curve, uint64_t bytes_per_x,
                                          size_t page_size);

/* The kernel of one point. It starts with RDI = buffer address, RCX = iterations, RSI = size and RDX = stride. */
struct sweep_kernel {
    struct emitter body;
    const struct machine_code *setup, *setup_once; /* Or nullptr. */
    uint64_t iterations, size, stride;
    uint64_t operations; /* Per iteration. */
};

/* Ends a loop of RCX iterations around all code in `body`. */
void emit_loop_end(struct emitter *body);

struct sweep {
    const char *series;
    const char *x_unit;
    const char *rate_unit; /* If set, points are logged in this unit per cycle instead of cycles per operation. */
    void (*build)(const struct sweep_context *context, const struct sweep *sweep, uint64_t x,
                  struct sweep_kernel *kernel);
    unsigned retry_timeout_ms;       /* Extra time for repetitions on a shared core; times 4 if is_selected_by_name. */
    const struct machine_code *code; /* For `build`. */
    uint64_t parameter;              /* For `build`. */
};

/* Fills in the curve's times, and logs them. */
[[nodiscard]] bool sweep_measure_curve(struct sweep_context *context, const struct sweep *sweep, struct curve *curve);

/* The default plan shows no points, so it packs them, which halves its time on a serial line. */
void study_log_curve(const struct sweep_context *context, const struct sweep *sweep, const struct curve *curve);

/* These log "conclusion" records. A nullptr point means that the curve has no clear step. `last` is the last point
 * within the capacity; `cpuid_value` is 0 if CPUID reports none. */
void study_log_capacity(const struct sweep_context *context, const char *name, const struct curve_point *last,
                        const char *unit, uint64_t cpuid_value);
void study_log_nanoseconds(const struct sweep_context *context, const char *name, double nanoseconds);
/* Logs the time per operation if `rate_unit` is nullptr, and otherwise `rate_unit` per cycle. */
void study_log_value(const struct sweep_context *context, const char *name, const struct curve_point *point,
                     const char *rate_unit, const char *message);
