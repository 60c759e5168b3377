/* The results and conclusions of several machines, matched by name: one row per metric, one column per machine.
 * Repeated names get one row each and are matched in order, or by plan line if a failure or a lost record may have
 * shifted the order. */
#pragma once

#include "lib/log/record.h"

enum { GRID_VALUES_MAX = 250000 };

struct grid_cell {
    size_t column;
    const char *value;            /* As it was logged. */
    const char *line, *core_type; /* Empty if the log does not give them. */
    double spread, uncertainty, mhz;
    bool stable, sibling_busy;
    bool flagged; /* Unstable, unverified, drifting, or under an erratum. */
};

struct grid_row {
    const char *kernel, *event; /* A conclusion has its study and its name here. */
    const char *qualifier;      /* Such as "cpu 3, ring 3"; may be empty. */
    const char *unit;           /* May be empty. */
    bool is_result;
    double operations; /* Instructions in one execution of a throughput kernel, and otherwise 0. */
    size_t cell_count;
    struct grid_cell *cells;

    struct grid_row *next_duplicate; /* The next row with the same key. */
    struct grid_row *last_filled;    /* In a key's first row: the duplicate that was filled last. */
};

/* Zero-initialize before use. */
struct result_grid {
    size_t row_count; /* Set by grid_build_rows. */
    struct grid_row **rows;

    size_t record_count, value_count; /* Failures count towards the limit too. */
    struct grid_value *values;
    bool has_multiple_cpus; /* In one column. */
    void *strings, *failed_kernels;
};

/* Ignores unrelated record types. `column` must not decrease between calls. Returns false past GRID_VALUES_MAX. */
[[nodiscard]] bool grid_add_record(struct result_grid *grid, size_t column, const struct record *record);

/* Call once, after the last record. */
void grid_build_rows(struct result_grid *grid);

const struct grid_cell *grid_find_cell(const struct grid_row *row, size_t column); /* Or nullptr. */
void grid_free(struct result_grid *grid);
