/* Runs a window once on the acquired CPU, and converts its readings to counts. */
#pragma once

#include "bench/engine/window.h"

enum { COLUMNS_MAX = READ_COLUMNS_MAX + PASS_MSR_EVENTS_MAX };

struct window_sample {
    struct call_result call_result;
    uint64_t counts[COLUMNS_MAX];
    uint64_t transition_count; /* Pauses, or entries into a range. */
    bool counter_decreased;
    bool markers_unpaired;
};

/* Calls the window, which is in `code_space`, with the settings of `call`. Does not check for SMIs or overflows. */
void window_execute(const struct memory_region *code_space, const struct window *window, struct call_request call,
                    struct window_sample *sample);

/* A started pass, and the state that detects invalid samples. */
struct counting_context {
    const struct memory_region *code_space;
    struct pass pass; /* With SMI_SOURCE_COUNTER, the last counter counts SMIs. */
    struct active_pass active;
    struct window_counters counters;
    enum smi_source smi_source;
    bool
        traps_overflow; /* There is no overflow status bit, so an overflow raises an NMI that invalidates the sample. */
    uint64_t last_nmi_count;
};

/* Starts a copy of `pass`. `code_space` is nullptr if no window will run. A nonzero `rings` replaces the ring filter of
 * every counter. */
void counting_start_pass(struct counting_context *counting, const struct memory_region *code_space,
                         const struct pmu *pmu, const struct pass *pass, enum ring_filter rings);
void counting_stop_pass(struct counting_context *counting);

/* Always 0 with SMI_SOURCE_NONE. */
uint64_t counting_read_smi_count(const struct counting_context *counting);

enum sample_status {
    SAMPLE_VALID,
    SAMPLE_DISTURBED, /* By an SMI, an NMI or the operating system. */
    SAMPLE_WRAPPED,
    SAMPLE_ABORTED, /* See call_result. */
    SAMPLE_REPROGRAMMED,
    SAMPLE_MARKERS_UNPAIRED,
};

enum sample_status counting_take_sample(struct counting_context *counting, const struct window *window,
                                        struct call_request call, struct window_sample *sample);

static inline size_t counting_get_msr_column(const struct counting_context *counting, size_t event_index)
{
    return FIRST_COUNTER_COLUMN + counting->counters.count + event_index;
}
