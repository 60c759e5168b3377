/* Locale-independent ASCII string functions. */
#pragma once

#include "lib/math/base.h"

static inline char lowercase_char(char character)
{
    return (char)(character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character);
}

static inline bool char_is_whitespace(char character)
{
    return character == ' ' || character == '\t';
}

static inline bool char_is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* These ignore letter case. */
bool string_equals_nocase(const char *a, const char *b);
bool string_has_prefix(const char *string, const char *prefix);
bool string_skip_prefix(const char **cursor, const char *prefix);  /* Advances *cursor if it has the prefix. */
bool string_matches_glob(const char *pattern, const char *string); /* `*` and `?` */

/* The index of `token` in a list such as "auto|gate|read" or "run freq", or -1. Ignores case. */
int string_find_token(const char *list, const char *token);

/* Appends to the string in `buffer`, truncating at `size`. */
PRINTF_LIKE(3) void string_append_format(char *buffer, size_t size, const char *format, ...);

/* The Damerau-Levenshtein distance of the first 127 characters, ignoring case. */
unsigned string_get_edit_distance(const char *a, const char *b);

/* Iterates over lines that end in LF, CR or CRLF, skipping a UTF-8 byte-order mark. */
struct line_reader {
    const char *next, *end;
    const char *text; /* The current line, without its line ending; not NUL-terminated. */
    size_t length;
    unsigned line_number; /* From 1. */
};

struct line_reader create_line_reader(const void *bytes, size_t size);
bool line_reader_read_line(struct line_reader *reader);
