/* The guest resources that a plan requires. They are the defaults for --cores, --guest-memory and --patience. */
#pragma once

#include "tools/pmuboot/image/payload.h"

struct guest_requirements {
    unsigned cpu_count, threads_per_core; /* All logical CPUs, and those of one core. */
    uint64_t memory_size;                 /* For its largest buffer. */
    uint64_t idle_timeout_ms;             /* The longest legitimate interval between two records. */
};

struct guest_requirements guest_compute_requirements(const struct payload *payload);
