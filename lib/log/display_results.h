/* The table of results. One kernel's results are held back until the next record shows whether other kernels follow:
 * then each kernel gets one row, with a column for each event. Otherwise each event gets a row. */
#pragma once

#include "lib/log/display_row.h"

enum { DISPLAY_RESULTS_MAX = 32, DISPLAY_RESULT_STORAGE_SIZE = 4 * DISPLAY_TEXT_SIZE };

struct display_result {
    const char *texts[RESULT_CELL_COUNT], *notes;
    const char *errata_note, *other_notes; /* The two parts of `notes`. */
    bool is_flagged, is_per_operation, is_approximate;
};

/* Zero-initialize before use. */
struct display_results {
    size_t count, storage_used;
    const char *conditions, *plan_line; /* Shared by the held results, as is the kernel. */
    struct display_result items[DISPLAY_RESULTS_MAX];
    size_t column_widths[1 + DISPLAY_RESULTS_MAX]; /* Of the last heading; 0 for a column that was left out. */
    char storage[DISPLAY_RESULT_STORAGE_SIZE];
};

struct display;

/* `row` was built from `record`. */
void display_add_result(struct display *display, const struct record *record, const struct display_row *row);

/* Prints the held results, unless more of them may follow `next_record`, which is nullptr at the end of the input. */
void display_flush_results(struct display *display, const struct record *next_record);
