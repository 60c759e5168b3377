/* Builds a struct hw_event from an encoding, with this CPU's counter constraint, extra_reg, flags and errata. */
#pragma once

#include "pmu/events/evlist.h"

void encode_table_event(const struct evlist *evlist, const struct event_encoding *encoding, struct hw_event *event);

/* An event specified numerically. */
struct raw_event {
    uint64_t config;
    bool has_extra_value;
    uint64_t extra_value;
    uint16_t extra_msr; /* The MSR that extra_value is for, or 0 for the event's default. */
};

/* The event inherits the constraints of the closest matches in the table. */
[[nodiscard]] bool encode_raw_event(const struct evlist *evlist, const struct raw_event *raw, struct hw_event *event,
                                    struct error *error);

struct raw_event event_get_raw_config(const struct hw_event *event);

[[nodiscard]] bool pin_event_to_counter(struct hw_event *event, uint64_t counter, struct error *error);

/* The name of the perf term that sets this MSR, such as "offcore_rsp". */
const char *extra_reg_get_term_name(unsigned msr);
