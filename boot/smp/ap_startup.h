/* The MP Services calls that run code on the APs. */
#pragma once

#include "bench/platform/platform.h"

/* Starts every AP in processor_run_task_loop. Sets processors.parking_enabled unless the firmware can only block. */
void park_aps(void);

/* Waits up to AP_TIMEOUT_MICROSECONDS until the firmware reports that the parked APs have left this image's code. */
void wait_for_ap_return(void);

/* Runs `task` on an AP that is not parked, while the BSP spins in the firmware. */
[[nodiscard]] bool run_on_ap_blocking(struct cpu_task *task, struct error *error);
