/* The engine's entry point: counts the events of a schedule over a kernel, and subtracts the harness overhead. */
#pragma once

#include "bench/engine/estimate.h"
#include "bench/engine/kernel.h"
#include "bench/engine/mode.h"
#include "bench/session/session.h"
#include "pmu/schedule/schedule.h"

/* The statistics of one event. Counts are per execution. */
struct event_stats {
    const char *error_message;     /* Why there is no count, or nullptr. */
    const char *unresolved_reason; /* Why the count is too small to be a result, or nullptr. */
    struct metric_value reading;
    double uncertainty; /* As in struct estimate. */
    double spread;
    double lower_bound, upper_bound; /* As in struct estimate. */
    size_t sample_count;
    unsigned discarded_count;
    bool stable, detects_smis;
    bool sibling_busy; /* Too few samples had an idle SMT sibling. */
    bool unverified;   /* It never counted in its pass, and a hypervisor could be the cause. */
    double mhz;        /* The core frequency, or 0 if unknown. */
    bool drift;        /* The frequency changed during sampling. */
};

struct measurement {
    struct event_stats *events; /* Indexed like evlist->events. */
    struct event_stats tsc;
    enum window_kind window;
    const struct measurement_mode *mode;
    bool was_preempted; /* At any time from the one-time setup on. */
    uint64_t unroll, loop;
    uint64_t transition_count; /* Pauses or visits to the range, in `unroll` times `loop` executions. */
    bool has_markers;
    size_t range_start, range_end;
};

struct measure_request {
    struct session *session;
    struct core *core;
    struct background_load *sibling_load; /* Or nullptr. */
    const struct measurement_config *config;
    const struct evlist *evlist;
    const struct event_schedule *schedule;

    /* Called with the core released: before each time slice of a pass, and with the samples of each event. */
    void (*on_progress)(const struct measure_request *request, const struct kernel *kernel, size_t sample_count);
    void (*on_samples)(const struct measure_request *request, const struct kernel *kernel, size_t event_index,
                       const struct paired_samples *samples);
};

/* Call measurement_free after a failure too. */
[[nodiscard]] bool measure_kernel(const struct measure_request *request, const struct kernel *kernel,
                                  struct measurement *measurement, struct error *error);
void measurement_free(struct measurement *measurement);
