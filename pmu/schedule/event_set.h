/* The three steps of schedule_events: grouping (groups.c), packing (bin_pack.c) and counter assignment (assign.c). */
#pragma once

#include "pmu/events/evlist.h"

enum { EVENT_SET_MAX = PASS_COUNTERS_MAX + PASS_MSR_EVENTS_MAX };

struct event_set {
    uint16_t count;
    uint16_t members[EVENT_SET_MAX]; /* Indices in evlist->events, of counter events and MSR events. */
};

/* Each set fits in one pass, and the sets are disjoint. */
struct event_groups {
    size_t count;
    struct event_set *sets; /* From malloc. */
};

/* Deduplicates events across metrics, and groups those that must share a pass. Sets error_message in each metric that
 * cannot be scheduled. Fails if out of memory. */
[[nodiscard]] bool build_event_groups(struct event_groups *groups, struct evlist *evlist);

/* Merges the groups so that each is one pass; there is at least one. Fails if out of memory. */
[[nodiscard]] bool pack_event_groups(struct event_groups *groups, const struct evlist *evlist);

/* Assigns counters and extra_regs, preferring fixed counters. Fails if no assignment exists. `pass` may be nullptr. */
[[nodiscard]] bool assign_events(const struct evlist *evlist, const struct event_set *set, struct pass *pass);
