/* The events that have one name on every CPU and need no table. */
#pragma once

#include "pmu/events/evlist.h"

/* The default events come first. */
enum { GENERIC_TSC, GENERIC_CYCLES, GENERIC_DEFAULT_COUNT = 6, GENERIC_ESTIMATE = 10, GENERIC_EVENT_COUNT };

const char *get_generic_event_name(size_t index);

/* Fails if this CPU has no such event. */
[[nodiscard]] bool encode_generic_event(const struct evlist *evlist, size_t index, struct parsed_metric *parsed);

enum lookup_result lookup_generic_event(const struct evlist *evlist, const char *name, struct parsed_metric *parsed,
                                        struct error *error);
