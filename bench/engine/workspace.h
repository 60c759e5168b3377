/* The memory that windows run in. A session keeps it from one kernel to the next. */
#pragma once

#include "bench/engine/emitter.h"

enum { SCRATCH_R14, SCRATCH_RDI, SCRATCH_RSI, SCRATCH_RBP, SCRATCH_RSP, SCRATCH_AREA_COUNT };
#define SCRATCH_SIZE MIB

/* Starts zeroed. */
struct workspace {
    struct memory_region scratch[SCRATCH_AREA_COUNT];
    struct memory_region code_space;
};

/* Maps the scratch areas if necessary, and a code space for `code_size` bytes. */
[[nodiscard]] bool workspace_prepare(struct workspace *workspace, size_t code_size, struct error *error);

/* After a kernel: zeroes the scratch areas, and unmaps a code space larger than 4 MiB. */
void workspace_reset(struct workspace *workspace);
void workspace_free(struct workspace *workspace);

/* The registers that point into the scratch areas, in their order. */
void workspace_get_pointers(const struct workspace *workspace, uint64_t pointers[SCRATCH_AREA_COUNT]);

/* A code space holds windows, then a page that is not mapped, then the page that they store their readings in. */
[[nodiscard]] bool code_space_reserve(struct memory_region *space, size_t code_size, struct error *error);
struct emitter code_space_create_emitter(const struct memory_region *space);
void *code_space_get_data(const struct memory_region *space);
