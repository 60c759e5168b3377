/* Formats a stream of records as aligned text, for the image's screen and the Linux command's table. */
#pragma once

#include "lib/log/display_results.h"
#include "lib/log/summary.h"

enum {
    DISPLAY_SCREEN_WIDTH = 79, /* Firmware consoles wrap by themselves after column 80. */
    DISPLAY_WIDTH_MAX = 200,
};

enum display_style { DISPLAY_PLAIN, DISPLAY_HEADING, DISPLAY_GOOD, DISPLAY_WARNING, DISPLAY_BAD };

/* Set the members before the blank line and leave the rest zero. */
struct display {
    void (*print_line)(void *context, const char *line); /* Printable text with no line end; may be empty. */
    void *context;
    size_t width; /* No line is longer. From DISPLAY_SCREEN_WIDTH to DISPLAY_WIDTH_MAX. */
    /* Optional. Called before a line that is not plain, and with DISPLAY_PLAIN after it. */
    void (*set_style)(void *context, enum display_style style);
    bool is_utf8;      /* Otherwise the output is ASCII. */
    bool shows_detail; /* Also shows the records that the default plan leaves to the log. */

    uint32_t heading_checksum, conditions_checksum; /* Of the last ones printed, to suppress repeats. */
    bool simulated, is_user_space, has_output, follows_machine;
    char machine_fields[DISPLAY_TEXT_SIZE]; /* Printed before the first `info` record. */
    struct display_results results;
    struct summary summary;
};

/* Takes every record in order, and prints any number of lines. Allocates nothing. */
void display_record(struct display *display, const struct record *record);

/* Prints the results that are held back to form a row, and makes the next record print its heading again. Call it
 * before other output, such as a prompt or a fault report, and at the end of the input. */
void display_reset_heading(struct display *display);

/* The ANSI escape sequence that selects `style`. */
const char *display_get_escape_sequence(enum display_style style);

/* The warning for results from this kind of `pmu`, or nullptr for hardware. */
const char *display_get_pmu_warning(const char *pmu, bool emulated);

bool display_is_emulated(const struct record *machine);
