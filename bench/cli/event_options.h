/* The options that select the events of a run. */
#pragma once

#include "bench/cli/command.h"
#include "pmu/events/evlist.h"

enum { CONFIG_FILE_MAX = 4 * MIB };

extern const struct command_option events_option, config_option, msr_config_option;

/* Adds the events of the options in order, or else the default events. */
[[nodiscard]] bool event_options_build_evlist(const struct invocation *invocation, struct evlist *evlist,
                                              bool includes_tsc, struct error *error);

/* Adds the events of a config file. */
[[nodiscard]] bool event_options_add_file(struct evlist *evlist, const char *name, struct error *error);
