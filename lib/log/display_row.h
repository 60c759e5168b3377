/* Maps a record's fields to display columns, for the screen, the table and the HTML page. */
#pragma once

#include "lib/log/display_number.h"
#include "lib/log/record.h"

struct display_cell {
    const char *heading, *text; /* The text is empty for a field that is absent. */
    size_t width;
    bool right_aligned;
};

enum { DISPLAY_TEXT_SIZE = RECORD_STORAGE_SIZE + 4 * RECORD_FIELDS_MAX + 256 };

/* The cells of a `result` record. */
enum { RESULT_KERNEL, RESULT_EVENT, RESULT_VALUE, RESULT_UNCERTAINTY, RESULT_UNIT, RESULT_TIME, RESULT_CELL_COUNT };

/* Points into its record and into itself. A row without cells is a message, which is entirely in `notes`. */
struct display_row {
    size_t count;
    struct display_cell cells[RECORD_FIELDS_MAX];
    char notes[DISPLAY_TEXT_SIZE];      /* Flags, and the fields that have no column. */
    char conditions[DISPLAY_TEXT_SIZE]; /* Fields that rarely change between rows. */
    bool has_fixed_headings;            /* The headings depend only on the record's type. */
    bool is_flagged;                    /* The result is unstable or unverified. */
    bool is_per_operation;              /* The result's value is for one instruction of the kernel. */
    char numbers[RECORD_FIELDS_MAX][DISPLAY_NUMBER_SIZE], label[DISPLAY_TEXT_SIZE];
    struct display_quantity quantities[2];
};

/* The cells and their separating spaces fit in `width` columns. Returns false for a record that is not displayed. */
bool display_build_row(struct display_row *row, const struct record *record, size_t width);

/* Formats a result's main fields as they were logged, as in "value 3, unit ticks, unstable", for TAP and JUnit. */
void display_format_result_fields(char text[DISPLAY_TEXT_SIZE], const struct record *record);

/* Formats every field except those in `excluded_keys`, as in "a 1, b 2: message". Returns the end of the string. */
char *display_format_fields(char text[DISPLAY_TEXT_SIZE], const struct record *record, const char *excluded_keys);
