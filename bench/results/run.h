/* One `run` command on one core: the configuration and events that apply to each of its kernels. */
#pragma once

#include "bench/engine/measure.h"

struct run_context {
    struct session *session;
    struct core *core;
    struct background_load *sibling_load; /* Or nullptr. */
    struct measurement_config config;
    const char *expectations;              /* As --expect gives them, or nullptr. */
    const char *compiler, *compiler_flags; /* Of the user's kernel, or nullptr. */
    struct evlist evlist;
    struct event_schedule schedule;
    bool has_rep_metrics; /* evlist.metrics has unlogged entries beyond metric_count: see rep_strings.h. */
};

/* Logs the name of a user's kernel before it runs, in case it hangs or resets the machine. */
void run_log_start(struct run_context *run, const struct kernel *kernel);

/* Measures the kernel and logs a result for each metric, or an error. */
void run_kernel(struct run_context *run, const struct kernel *kernel);

/* For one execution. */
struct kernel_timing {
    struct metric_value reading;
    const char *event; /* "cycles", "cycles-estimated" or "tsc": the first that this core supports. */
    double nanoseconds;
    bool is_disturbed; /* By a busy sibling, or by a process that may have evicted the cached data. */
};

/* Times the kernel without logging a result: sweeps write their own records. */
[[nodiscard]] bool run_measure_time(struct run_context *run, const struct kernel *kernel, struct kernel_timing *timing,
                                    struct error *error);
