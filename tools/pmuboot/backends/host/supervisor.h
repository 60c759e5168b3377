/* `--on host`: runs plans in user mode on this Linux system. This directory implements the platform interface. */
#pragma once

#include "lib/math/base.h"

/* Runs the plan and streams its log to `sink`. File names are relative to `directory`, or to the working directory if
 * that is nullptr. Returns 0 if the log is complete, even if it contains errors; otherwise prints the cause and returns
 * STATUS_INCOMPLETE. The caller must be single-threaded. */
int host_run_plan(const char *plan, size_t size, const char *directory,
                  void (*sink)(void *context, const char *bytes, size_t size), void *context);
