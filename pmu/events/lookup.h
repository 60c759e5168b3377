/* Events and metrics by name. */
#pragma once

#include "pmu/events/evlist.h"

/* Looks up a table event, generic event, metric or MSR event, ignoring case. */
enum lookup_result lookup_event_or_metric(const struct evlist *evlist, const char *name, struct parsed_metric *parsed,
                                          struct error *error);

/* As lookup_event_or_metric, but fails unless the name is a single core-counter event. */
enum lookup_result lookup_hw_event(const struct evlist *evlist, const char *name, struct hw_event *event,
                                   struct error *error);

/* Sets an error message that names another table with this event, and the most similar names. */
void report_unknown_event(const struct evlist *evlist, const char *name, struct error *error);

/* Enumerates the generic events, metrics, MSR events and table events. Returns nullptr past the last index. */
const char *get_event_name(const struct evlist *evlist, size_t index);

/* The message for a CPU without an event table, or nullptr if it has one. */
const char *get_missing_table_message(const struct evlist *evlist);

/* Whether the count depends only on the code executed, and not on the CPU or its state. */
bool is_deterministic_event(const char *name);

/* The first index for which get_event_name returns a table event. */
size_t get_first_table_name_index(void);
