/* The code of one sample: setup, the start of counting, the kernel's copies, and the stop. */
#pragma once

#include "bench/engine/measurement_config.h"
#include "bench/engine/window_data.h"
#include "bench/engine/workspace.h"

enum { FLUSHED_REGIONS_MAX = SCRATCH_AREA_COUNT + 1 + KERNEL_REGIONS_MAX };

constexpr unsigned LAYOUT_VARIANTS = 4;

enum loop_kind {
    LOOP_IN_R15,            /* Changes the flags. */
    LOOP_IN_MEMORY,         /* Changes no register or flag, and is slower. */
    LOOP_IN_MEMORY_AND_R15, /* The same, and decrements R15: for a trial of whether the code leaves R15 alone. */
};

/* A member that is zero emits nothing. */
struct window_plan {
    enum window_kind kind; /* Not WINDOW_AUTO. */
    struct window_counters counters;
    uint64_t pointers[SCRATCH_AREA_COUNT];
    uint32_t r15; /* Its value before the setup code. */

    struct machine_code setup, late_setup, body, teardown;
    size_t copies;
    unsigned loop; /* 0 for no loop. */
    enum loop_kind loop_kind;
    bool enters_by_jump;    /* A core may fetch through its decoders until the first taken branch. */
    bool traces_extra_copy; /* One more copy follows the loop, with the trap flag set. */
    unsigned align;
    size_t marker_count; /* In the body. */

    /* Entering measured code loads CR3, which empties the TLBs and Intel's cache of decoded instructions. So the whole
     * window, setup included, runs this many times more in the same call, and only the last run's readings remain. */
    unsigned warm_up_runs;
    const struct machine_code
        *vector_reset; /* Between those runs: XRSTOR or FXRSTOR, or nullptr for code that needs none. */
    bool clears_markers;

    /* On Zen, reading the clock takes 8 cycles more or less, depending on the window's loads. Variants from 1 on have 2
     * or 3 more loads after the start, so that a mean over LAYOUT_VARIANTS of them cancels most of that. */
    unsigned layout_variant;

    unsigned cold; /* Of enum cold_flag. */
    const struct memory_region *flushed_regions[FLUSHED_REGIONS_MAX];
};

struct code_span {
    uint64_t address;
    size_t size, copies;
};

struct window {
    enum window_kind kind;
    struct window_counters counters;
    uint64_t entry, end;
    struct code_span setup, late_setup, body, teardown;
};

/* An upper bound on what window_emit writes for `copies` copies of the body, with any kind and counters. */
size_t window_get_size_max(const struct window_plan *plan, size_t copies);

struct window window_emit(struct emitter *emitter, const struct window_plan *plan);

/* Emits `plan` with `copies` copies of the body, and then with twice as many. */
void window_emit_pair(struct emitter *emitter, struct window_plan plan, size_t copies, struct window pair[2]);
