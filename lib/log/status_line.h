/* The one-line description of the work in progress, derived from the records. */
#pragma once

#include "lib/log/display.h"

enum { STATUS_NAME_MAX = 32 };

/* Initialize to zero. */
struct status_line {
    char name[STATUS_NAME_MAX + 1];
    char text[DISPLAY_SCREEN_WIDTH + 1]; /* Printable ASCII. */
};

/* Returns whether `text` should be drawn. */
bool status_line_update(struct status_line *status, const struct record *record);

/* Changes "PB1:" to "Pb1:", so that text from a user cannot be read as a record in a capture. */
void mask_record_markers(char *text);
