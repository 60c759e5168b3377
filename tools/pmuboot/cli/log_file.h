/* The file that --log names. */
#pragma once

#include <stdio.h>

#include "bench/cli/command.h"

extern const struct command_option log_option;

/* Sets *log to nullptr without --log. Rejects an existing file that is not a log, because it may be an input, and a
 * file locked by another run. The log forwarder truncates the file when the first record arrives. */
[[nodiscard]] bool open_log_file(const struct invocation *options, FILE **log, struct error *error);

/* Fails if any write failed. */
[[nodiscard]] bool close_log_file(const struct invocation *options, FILE *log, struct error *error);
