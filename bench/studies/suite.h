/* The built-in kernels, by name, glob or group. */
#pragma once

#include "bench/results/run.h"

/* Fails with suggestions if nothing matches. Accesses no hardware. */
[[nodiscard]] bool suite_validate_pattern(const char *pattern, struct error *error);

void suite_visit_matches(const char *pattern, void (*visit)(void *context, const char *name, bool is_study),
                         void *context);

/* Runs each match, and logs a skip record for those that the core cannot run. */
void suite_run_matches(struct run_context *run, const char *pattern);

/* Finds the single kernel `name` for a background load. Fails if `core` cannot run it. */
[[nodiscard]] bool suite_find_load_kernel(const struct core *core, const char *name, struct kernel *kernel,
                                          struct error *error);

/* Logs a record for each kernel that matches. */
void suite_list_matches(struct session *session, const char *pattern);
