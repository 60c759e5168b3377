/* Help output, generated from the command and option registries. */
#pragma once

#include "bench/cli/command.h"

struct help_style {
    const char *program;             /* The prefix of a command line: "pmuboot " or "". */
    void (*print)(const char *line); /* Ends in a newline. At most 79 columns, except for examples. */
};

/* Lists the commands if `topic` is nullptr. Fails if `topic` is not a command name. */
[[nodiscard]] bool help_print(const struct help_style *style, const char *topic, struct error *error);

/* Iterate in alphabetical order. Pass nullptr for the first entry; nullptr is returned after the last. */
const struct command *help_get_next_command(const struct command *previous);
const struct command_option *help_get_next_option(const struct command *command, const struct command_option *previous);

/* Whether every command that runs in the image accepts the option. */
bool help_option_is_common(const struct command_option *option);
