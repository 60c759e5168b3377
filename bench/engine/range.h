/* Counts only inside a range of code. The range runs in ring 3 and the rest in ring 0, each in a view that has INT3 in
 * place of the other's bytes. The counters' ring filter excludes the rest and the traps. */
#pragma once

#include "bench/engine/window.h"

/* Starts zeroed. */
struct code_range {
    const struct kernel *kernel;
    size_t start, end; /* In the kernel's own code, on instruction boundaries. */
    uint64_t address;  /* The run-time address of `start`. */
    struct range_views views;
};

/* `range_spec` is a symbol, or START-END: the instructions that begin from the first offset up to the second. */
[[nodiscard]] bool range_open(struct code_range *range, const struct kernel *kernel, const char *range_spec,
                              struct error *error);
void range_close(struct code_range *range);

/* Makes the range's view of the first `size` bytes of a code space. */
[[nodiscard]] bool range_reserve_view(struct code_range *range, const struct memory_region *space, size_t size,
                                      struct error *error);

/* Fills both views after the windows are emitted. The body of each calibration window is a range too. */
void range_build_views(struct code_range *range, const struct memory_region *space, const struct window *measured,
                       const struct window calibration[2]);

/* Returns the views for a calibration window, or for the kernel's range if `calibration` is nullptr. */
const struct range_views *range_select_views(struct code_range *range, const struct window *calibration);
