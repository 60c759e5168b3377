/* Lays out, wraps and sanitizes the display's lines. */
#pragma once

#include "lib/log/display.h"

enum { DISPLAY_INDENT = 4 };

struct display_line {
    struct display *display;
    enum display_style style;
    size_t length;
    bool has_micro_sign;
    char text[DISPLAY_WIDTH_MAX + 1]; /* One byte a column: a micro sign is stored as its second byte. */
};

static inline void display_init_line(struct display_line *line, struct display *display, enum display_style style)
{
    line->display = display;
    line->style = style;
    line->length = 0;
    line->has_micro_sign = false;
}

static inline uint32_t display_hash_string(uint32_t hash, const char *string)
{
    do
        hash = (hash ^ (uint8_t)*string) * 16777619; /* FNV-1a */
    while (*string++);
    return hash;
}

void display_end_line(struct display_line *line);

/* Writes `text` at `column`, wrapping onto indented lines. Only a word longer than a line is split. */
void display_write_wrapped(struct display_line *line, size_t column, const char *text);

/* Leaves `gap` spaces before `text` unless the line is empty. */
void display_append_string(struct display_line *line, size_t gap, const char *text);

/* Prints the cells' texts or headings, then `notes` beside or below them, and ends the line. */
void display_print_row(struct display_line *line, const struct display_cell *cells, size_t count, bool headings,
                       const char *notes);
