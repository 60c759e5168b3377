/* Allocation and error messages. Running out of memory aborts the process, as QEMU's own allocator does. */
#pragma once

#include "tools/sim/bits.h"

#include <stdio.h>
#include <stdlib.h>

enum { SIM_MESSAGE_SIZE = 1024 };

/* Formats into `message`, which has SIM_MESSAGE_SIZE bytes, and returns false. */
#define sim_set_error(message, ...)  ((void)snprintf(message, SIM_MESSAGE_SIZE, __VA_ARGS__), false)
#define sim_print_error(format, ...) fprintf(stderr, "pmuboot-sim: " format "\n" __VA_OPT__(, ) __VA_ARGS__)

static inline void *sim_check_allocation(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

#define sim_realloc(memory, size) sim_check_allocation(realloc(memory, size))
#define sim_allocate_zeroed(size) sim_check_allocation(calloc(1, size))
