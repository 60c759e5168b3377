/* --portable: CPUs count the accesses of a REP string instruction by the instruction, the element or the cache line, so
 * the simulator's loads and stores hold for real CPUs only where such accesses are negligible. */
#pragma once

#include "bench/results/run.h"

/* Builds run->schedule. With `portable`, the simulator's REP events are counted beside loads and stores, unlogged. */
[[nodiscard]] bool rep_strings_schedule_events(struct run_context *run, bool portable, struct error *error);

/* Sets error_message for the loads or the stores if REP strings make over 0.1 % of them. */
void rep_strings_check_counts(const struct run_context *run, struct measurement *measurement);
