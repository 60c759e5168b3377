/* `event` records: the events that a core supports, and how a run schedules them. */
#pragma once

#include "bench/session/session.h"
#include "pmu/schedule/schedule.h"

/* The `list events` command, for the boot core. A pattern without * or ? matches anywhere in a name; nullptr matches
 * all. */
[[nodiscard]] bool list_events(struct session *session, const char *pattern, struct error *error);

struct event_sink {
    void (*write)(void *context, const struct record *record);
    void *context;
};

/* The same for the core of `evlist`. Fails if nothing matches. */
[[nodiscard]] bool list_matching_events(const struct evlist *evlist, const char *pattern, struct event_sink sink,
                                        struct error *error);

/* Writes a record for each event of `parsed`, with the reason if this core cannot count it. */
void list_parsed_metric(const struct evlist *evlist, const char *name, const struct parsed_metric *parsed,
                        struct event_sink sink);

/* Logs a record for each event of each metric, with its pass, its counter and its register values. */
void list_schedule(struct session *session, const struct evlist *evlist, const struct event_schedule *schedule);
