#pragma once

#include "bench/cli/command.h"
#include "bench/selftest/records.h"
#include "bench/session/cpu_list.h"

/* Runs the checks that `invocation` selects on `cpus`, disables what fails in each core's PMU, and logs the results and
 * the verdicts. A core that cannot run a check gets an error record and no verdict. */
[[nodiscard]] bool selftest_run(struct session *session, const struct invocation *invocation,
                                const struct cpu_list *cpus, struct selftest_log log, struct error *error);
