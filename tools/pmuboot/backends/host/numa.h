/* NUMA through sysfs and Linux's memory policy. bench/platform/numa.h declares the other functions. */
#pragma once

#include "lib/text/error.h"

/* Fails if the process is bound to a node that cannot supply `size` bytes, where the OOM killer would run. */
[[nodiscard]] bool numa_check_available_size(size_t size, struct error *error);
