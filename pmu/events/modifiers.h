/* The modifiers that follow an event, in the syntaxes of perf, libpfc, libpfm4, pmu-tools and VTune. */
#pragma once

#include "pmu/events/evlist.h"

/* Applies the modifiers after perf's closing slash or brace, where a lone `e` means exclusive. */
[[nodiscard]] bool parse_event_modifiers(const struct evlist *evlist, const char *modifiers,
                                         struct parsed_metric *parsed, struct error *error);

/* Applies the modifiers after "NAME:". A lone `e` is libpfm4's edge if `is_libpfm` is set or perf lacks one of the
 * other modifiers. Otherwise it is ambiguous, and an error. */
[[nodiscard]] bool parse_name_modifiers(const struct evlist *evlist, const char *modifiers, bool is_libpfm,
                                        struct parsed_metric *parsed, struct error *error);

/* Whether the modifiers are valid, and leave the event's encoding unchanged apart from its rings. */
bool modifiers_preserve_encoding(const char *modifiers);
