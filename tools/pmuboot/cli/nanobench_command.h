/* `pmuboot nanobench`: nanoBench's command line and output, as a translation into a `run` command. */
#pragma once

#include "lib/math/base.h"

/* `argv` holds the arguments after the command name. Returns the exit status. */
int nanobench_run_command(char **argv, size_t argc);
