/* Runs a plan on the backend that the command-line options select. */
#pragma once

#include "bench/cli/command.h"
#include "lib/log/record.h"
#include "tools/pmuboot/image/payload.h"

/* Runs the `plan` command, or one command that has `run`; prints the results and returns the exit status. */
int launch_command(const struct invocation *options);

/* `options` is any parsed command that has `run`, such as "info --on sim"; it supplies --on, --log and the guest
 * options. Passes each record to `callback` instead of printing it, and returns the exit status. */
int launch_payload(const struct payload *payload, const struct invocation *options,
                   void (*callback)(void *context, const struct record *record), void *context);
