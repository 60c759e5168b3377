/* Pause and resume markers: eight bytes of a kernel that are replaced by a jump to a handler that reads every counter.
 * The counts between a pause and the next resume are subtracted from the sample. */
#pragma once

#include "bench/engine/window_data.h"

/* The same byte sequences as in nanoBench. */
#define MARKER_PAUSE  UINT64_C(0xf0b513b1c2813f04)
#define MARKER_RESUME UINT64_C(0xe0b513b1c2813f04)
enum { MARKER_SIZE = sizeof(uint64_t), MARKER_HANDLER_SIZE_MAX = 128 + 48 * READ_COLUMNS_MAX };

size_t markers_count(const struct machine_code *code);

/* Emits a handler for each marker in `copies` copies of `code`, which are already emitted at `address`. The handlers
 * use no stack, and only direct jumps. */
void markers_emit_handlers(struct emitter *emitter, struct window_counters counters, const struct machine_code *code,
                           uint64_t address, size_t copies);

/* A program is out of rel32 reach of the handlers. Each of its markers jumps to a trampoline, which switches to a
 * private stack and calls through one of two slots after the code. Returns the bytes needed at the end of its
 * region. */
size_t markers_get_trampolines_size(const struct machine_code *code);
void markers_patch_program(const struct kernel *kernel);

/* Emits the trampolines' callees and stores their addresses in the program's slots. A call and a NOP for each of
 * `callees` count as much as a pause and a resume in the program. */
void markers_emit_callees(struct emitter *emitter, struct window_counters counters, const struct kernel *kernel,
                          uint64_t callees[MARKER_KIND_COUNT]);
