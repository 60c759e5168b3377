/* The data that window code stores in the last page of its code space, and the code that reads the counters. */
#pragma once

#include "bench/engine/emitter.h"
#include "pmu/drivers/pmu_ops.h"

/* A column is the TSC or one counter of a pass; a sample adds the pass's MSR events after those. */
enum { COLUMN_TSC, FIRST_COUNTER_COLUMN, READ_COLUMNS_MAX = FIRST_COUNTER_COLUMN + PASS_COUNTERS_MAX };

struct column_readings {
    uint64_t before, after;             /* In full, outside the window. */
    uint32_t inner_before, inner_after; /* Low halves, at the edges of a read window. */
};

/* The halves are summed separately, because ADC would change the flags. */
struct marker_sums {
    uint64_t low, high;
};

enum marker_kind { MARKER_KIND_PAUSE, MARKER_KIND_RESUME, MARKER_KIND_COUNT };

struct marker_readings {
    uint64_t count[MARKER_KIND_COUNT];
    uint64_t was_last[MARKER_KIND_COUNT]; /* 1 for the kind that ran last, 0 for the other. */
    uint64_t repeat_count;                /* Markers that followed one of the same kind. */
    struct marker_sums sums[READ_COLUMNS_MAX][MARKER_KIND_COUNT];
};

/* An XSAVE area whose header is zero, so that XRSTOR initializes every component. FXRSTOR reads the first 512 bytes. */
struct initial_vector_state {
    uint16_t fcw;
    uint8_t before_mxcsr[22];
    uint32_t mxcsr;
    uint8_t after_mxcsr[548];
};

struct window_data {
    struct initial_vector_state vector_state; /* First: it must be aligned, and XRSTOR may touch 2,688 bytes. */
    uint64_t harness_stack, kernel_stack;
    uint64_t rax, rcx, rdx, r15;
    uint64_t iterations, iterations_remaining, warm_up_runs_remaining;
    uint64_t delay_count;
    uint64_t flags_stack;
    uint64_t callees[MARKER_KIND_COUNT];
    struct column_readings columns[READ_COLUMNS_MAX];
    struct marker_readings markers;
};

#define WINDOW_DATA_OFFSET(member) offsetof(struct window_data, member)
#define COLUMN_DATA_OFFSET(column, member)                                                                             \
    (WINDOW_DATA_OFFSET(columns) + (column) * sizeof(struct column_readings) + offsetof(struct column_readings, member))

/* The first `count` counters of an active pass. */
struct window_counters {
    const struct active_pass *active;
    size_t count;
};

static inline bool column_is_read(struct window_counters counters, size_t column)
{
    return column == COLUMN_TSC ||
           (counters.active && !counters.active->counters[column - FIRST_COUNTER_COLUMN].rejected);
}

#define FOR_EACH_COLUMN(column, first, counters)                                                                       \
    for (size_t column = (first); (column) < FIRST_COUNTER_COLUMN + (counters).count; (column)++)                      \
        if (column_is_read(counters, column))

/* Leaves the column's value in EDX:EAX, and changes RCX. */
void emit_column_read(struct emitter *emitter, struct window_counters counters, size_t column);

/* Stores `value` as 64 bits at `offset` of the window data, and changes RAX. */
void emit_store_value(struct emitter *emitter, uint32_t value, size_t offset);

/* For RAX, RCX and RDX, which reading a counter clobbers. */
void emit_save_registers(struct emitter *emitter);
void emit_restore_registers(struct emitter *emitter);
