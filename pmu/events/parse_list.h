/* Splits an event list at the commas that are outside perf's slashes. */
#pragma once

#include "pmu/events/parse_events.h"

struct event_list_item {
    char text[EVENT_SPEC_SIZE];
    char group_modifiers[EVENT_SPEC_SIZE]; /* The ":u" of "{a,b}:u". */
    unsigned group;                        /* From 1, or 0 outside braces. */
};

/* The length of `spec` up to the first of `delimiters` that is outside the slashes of perf's "pmu/terms/". */
size_t get_event_spec_length(const char *spec, const char *delimiters);

/* Calls `visit` for each item until it fails. Fails on unbalanced braces and on an item that is too long. */
[[nodiscard]] bool parse_event_list(const char *list,
                                    bool (*visit)(void *context, const struct event_list_item *, struct error *),
                                    void *context, struct error *error);

/* Whether `spec` is a wildcard; if so, `pattern` receives its glob. */
bool get_event_glob(const char *spec, char pattern[EVENT_SPEC_SIZE]);
