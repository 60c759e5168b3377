/* Shows the first page of a command's output and stores the rest, without ever waiting for a key. */
#pragma once

#include "lib/log/display.h"

enum { PAGER_SIZE_MAX = 4 * MIB };

/* Set the members before the blank line and leave the rest zero. */
struct pager {
    void (*write_line)(enum display_style style, const char *line);
    size_t page_size;   /* In lines. */
    bool is_collecting; /* Otherwise lines pass through. */

    bool is_streaming;
    char *lines; /* Each is a style byte and a terminated string. */
    size_t size, capacity, shown_size;
    size_t line_count, shown_count;
};

/* A DISPLAY_BAD line starts streaming, so that no failure is hidden. Beyond PAGER_SIZE_MAX, lines pass through. */
void pager_add_line(struct pager *pager, enum display_style style, const char *line);

/* Shows the stored lines, and each later line as it is added. */
void pager_stream_lines(struct pager *pager);

/* Stops collecting. Streamed output of more than a page is rewound to its first line. */
void pager_end_input(struct pager *pager);

void pager_show_next_page(struct pager *pager);

/* Also stops collecting. */
void pager_free_lines(struct pager *pager);
