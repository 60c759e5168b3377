/* Chooses a job's windows from its events and from trial runs: their kind, their copies of the body, their loop, and
 * how many executions make one sample. */
#pragma once

#include "bench/engine/job.h"

/* Runs the kernel's one-time setup and a few trials of it, and completes job->plan. */
[[nodiscard]] bool calibrate_job(struct measurement_job *job);

/* `has_counters`: at least one pass has a counter. The first automatic choice on a core compares both kinds on it. */
[[nodiscard]] bool choose_window_kind(struct measurement_job *job, bool has_counters, enum window_kind *kind);

/* The checks below run trials on the acquired core, and overwrite the job's windows. */

/* Whether the first execution after the setup code takes another path than those that follow it, up to the last one of
 * job->plan. Such code must run once per sample. */
bool check_consumes_setup(struct measurement_job *job);

/* Whether neither the setup code nor the windows of job->plan write R15, so that the loop can count in it. */
bool check_r15_is_free(struct measurement_job *job);
