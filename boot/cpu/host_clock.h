/* The guest side of lib/formats/host_clock_protocol.h. */
#pragma once

#include "lib/math/base.h"

/* Call once, on the BSP, while it is not acquired. */
void host_clock_detect_device(void);

/* Returns for how many of the last `elapsed_ticks` this CPU was running: all of them if there is no host clock. */
uint64_t host_clock_get_running_ticks(uint64_t elapsed_ticks);
