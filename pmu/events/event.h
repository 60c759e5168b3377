/* The result of parsing, in any syntax: a metric, which is a formula over one or more hardware events. */
#pragma once

#include "pmu/events/pass.h"
#include "pmu/events/table_format.h"

enum event_source {
    SOURCE_COUNTER,
    SOURCE_MSR,
    SOURCE_TSC,
    SOURCE_ESTIMATE, /* Core cycles, estimated from the TSC and a dependency chain of known latency. */
};

static inline bool source_is_time(enum event_source source)
{
    return source == SOURCE_TSC || source == SOURCE_ESTIMATE;
}

/* Distance between the MSR addresses of consecutive counters, for an MSR event that can use any of several. */
enum { MSR_EVENT_STRIDE = 2 };

struct hw_event {
    enum event_source source;
    enum ring_filter rings;
    uint64_t config;
    uint64_t counter_mask; /* The counters that can count it. */
    struct extra_reg extra_reg;
    uint64_t extra_value;
    unsigned flags; /* Of enum event_flag. */
    bool merged;    /* AMD: occupies an even counter and the next one. */
    const char *errata;

    struct msr_event msr_event; /* For SOURCE_MSR. */
    unsigned msr_counter_count; /* Number of interchangeable counters, starting at msr_event.msr; 0 means 1. */
};

enum { METRIC_EVENTS_MAX = 12 };

/* A weighted sum of a metric's events, or the ratio of two such sums. */
struct metric_formula {
    bool is_ratio;
    int16_t numerator[METRIC_EVENTS_MAX], denominator[METRIC_EVENTS_MAX];
};

struct parsed_metric {
    const char *unit;
    struct metric_formula formula;
    size_t event_count;
    struct hw_event events[METRIC_EVENTS_MAX];
};

/* Initializes `parsed` as a single event with weight 1, and returns that event for the caller to fill in. */
static inline struct hw_event *init_single_event_metric(struct parsed_metric *parsed, const char *unit)
{
    parsed->unit = unit;
    parsed->formula = (struct metric_formula){ .numerator = { 1 } };
    parsed->event_count = 1;
    parsed->events[0] = (struct hw_event){ .rings = RINGS_ALL };
    return parsed->events;
}

static inline bool is_single_counter_event(const struct parsed_metric *parsed)
{
    return parsed->event_count == 1 && parsed->formula.numerator[0] == 1 && parsed->events[0].source == SOURCE_COUNTER;
}

/* Whether the two events can share one counter. */
static inline bool is_same_event(const struct hw_event *a, const struct hw_event *b)
{
    return a->config == b->config && a->extra_value == b->extra_value && a->source == b->source &&
           a->rings == b->rings && a->counter_mask == b->counter_mask && a->extra_reg.msr == b->extra_reg.msr &&
           a->extra_reg.msr_count == b->extra_reg.msr_count && a->flags == b->flags &&
           a->msr_event.msr == b->msr_event.msr && a->msr_event.control_msr == b->msr_event.control_msr &&
           a->msr_event.control == b->msr_event.control && a->msr_event.scale == b->msr_event.scale &&
           a->msr_event.writes == b->msr_event.writes;
}

/* LOOKUP_ERROR means that the name is known but unusable, and that the error message is set. */
enum lookup_result { LOOKUP_UNKNOWN, LOOKUP_FOUND, LOOKUP_ERROR };

#define lookup_fail(...) (error_format_message(__VA_ARGS__), LOOKUP_ERROR)
