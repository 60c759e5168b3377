/* Escapes strings from a log for each output format. Invalid UTF-8, and control characters outside JSON, become
 * U+FFFD. Each function writes at most ESCAPE_GROWTH bytes per input byte and returns the end, unterminated. */
#pragma once

#include <stdio.h>

#include "lib/log/display_row.h"

enum {
    ESCAPE_GROWTH = 6,
    ESCAPED_RECORD_SIZE = ESCAPE_GROWTH * DISPLAY_TEXT_SIZE + 1024, /* Holds every field of a record, with markup. */
};

char *escape_json(char *out, const char *string);
char *escape_markup(char *out, const char *string); /* XML and HTML, in content and in attributes. */
char *escape_tap(char *out, const char *string);
char *escape_csv(char *out, const char *string); /* A whole cell; formulas are neutralized. */

/* Replaces every byte that is not printable ASCII with '?', in place. Returns `string`. */
char *replace_unprintable_chars(char *string);

/* For strings that need no escaping. They are short, so this loop is faster than stpcpy. */
static inline char *append_unescaped(char *out, const char *string)
{
    while (*string)
        *out++ = *string++;
    return out;
}

static inline void write_span(FILE *output, const char *start, const char *end)
{
    (void)fwrite_unlocked(start, 1, (size_t)(end - start), output);
}

/* Writes `template` with each $ replaced by the next argument, escaped. Arguments are shorter than
 * DISPLAY_TEXT_SIZE. */
void write_markup(FILE *output, const char *template, ...);
