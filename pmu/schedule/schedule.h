/* The event scheduler: partitions an evlist into the fewest passes that satisfy each event_constraint and extra_reg. */
#pragma once

#include "pmu/events/evlist.h"

struct event_schedule {
    size_t pass_count; /* At least 1: every pass counts the TSC, which needs no counter. */
    struct pass *passes;
};

/* Uses only the PMU's usable counters. Sets error_message in each metric that cannot be scheduled. Duplicate events
 * are merged to one index, and events that no metric then refers to are in no pass. */
[[nodiscard]] bool schedule_events(struct event_schedule *schedule, struct evlist *evlist, struct error *error);
void free_event_schedule(struct event_schedule *schedule);
