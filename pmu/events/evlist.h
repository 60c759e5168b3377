/* The event list (perf's evlist): the metrics that the user requested, and the hardware events that they use. */
#pragma once

#include "lib/text/error.h"
#include "pmu/events/event.h"

enum { EVLIST_EVENTS_MAX = 4096 };

/* The measured value of an event or a metric, per execution of a kernel. */
struct metric_value {
    double median, minimum, maximum;
};

struct metric {
    const char *name;          /* As the user wrote it. */
    const char *error_message; /* Why it cannot be counted, or nullptr. If set, event_count is 0. */
    const char *unit;          /* Such as "core cycles" or "ticks"; nullptr for a plain count. */
    const char *errata;        /* Or nullptr. */
    size_t event_count;
    size_t event_indices[METRIC_EVENTS_MAX]; /* Indices in evlist->events. */
    struct metric_formula formula;
    unsigned group_id; /* Adjacent metrics with the same nonzero group_id are counted in one pass or not at all. */
};

struct evlist {
    const struct cpu_identity *cpu;
    const struct pmu *pmu;
    const struct event_table *table; /* nullptr for an unknown CPU. */
    enum ring_filter active_rings;   /* The rings that the measured code runs in. */
    bool estimates_cycles;           /* If no counter works, "cycles" is replaced by "cycles-estimated". */
    size_t event_count, metric_count;
    struct hw_event *events;
    struct metric *metrics;
    const char *note; /* A note for the user, or nullptr. */

    size_t event_capacity, metric_capacity;
    unsigned group_count, unknown_name_count;
    struct string_arena_block *strings;
};

/* `cpu` and `pmu` must outlive the evlist. Allocates nothing. */
struct evlist create_evlist(const struct cpu_identity *cpu, const struct pmu *pmu, enum ring_filter active_rings);
void free_evlist(struct evlist *evlist);

/* An item that cannot be counted is added as a metric with an error_message, and parsing continues. These functions
 * fail only if a limit is exceeded, braces are unbalanced or memory runs out. */
[[nodiscard]] bool evlist_parse_events(struct evlist *evlist, const char *list, struct error *error);
[[nodiscard]] bool evlist_add_default_events(struct evlist *evlist, bool include_time, struct error *error);

/* The best measure of time that the core has: "cycles", "cycles-estimated" or "tsc". */
const char *evlist_get_best_clock(const struct evlist *evlist);

/* Parses a nanoBench config file of events or MSRs. `path` is used in error messages. */
[[nodiscard]] bool evlist_parse_config_file(struct evlist *evlist, const char *path, const char *contents, size_t size,
                                            struct error *error);

/* Both copy their strings. A metric that this core cannot count is added with an error_message. */
[[nodiscard]] bool evlist_add_metric(struct evlist *evlist, const char *name, const struct parsed_metric *parsed,
                                     struct error *error);
[[nodiscard]] bool evlist_add_error(struct evlist *evlist, const char *name, const char *message, struct error *error);

/* Returns a copy that free_evlist releases, or nullptr if out of memory. */
const char *evlist_copy_string(struct evlist *evlist, const char *string);

/* `values` is parallel to metric->event_indices. Fails if the denominator is not positive. */
[[nodiscard]] bool evaluate_metric(const struct metric *metric, const struct metric_value *values,
                                   struct metric_value *result);

/* The event name for results: `name`, or "cycles-estimated" if that replaces it. */
const char *evlist_get_result_name(const struct evlist *evlist, const char *name);
