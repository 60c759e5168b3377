#include "lib/text/string_utils.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static size_t get_common_prefix_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && lowercase_char(a[length]) == lowercase_char(b[length]))
        length++;
    return length;
}

bool string_equals_nocase(const char *a, const char *b)
{
    size_t length = get_common_prefix_length(a, b);
    return !a[length] && !b[length];
}

bool string_has_prefix(const char *string, const char *prefix)
{
    return !prefix[get_common_prefix_length(string, prefix)];
}

bool string_skip_prefix(const char **cursor, const char *prefix)
{
    bool found = string_has_prefix(*cursor, prefix);
    *cursor += found ? strlen(prefix) : 0;
    return found;
}

bool string_matches_glob(const char *pattern, const char *string)
{
    const char *after_star = nullptr;
    const char *retry = nullptr;
    while (*string) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = string;
        } else if (*pattern == '?' || lowercase_char(*pattern) == lowercase_char(*string)) {
            pattern++;
            string++;
        } else if (after_star) {
            pattern = after_star;
            string = ++retry;
        } else {
            return false;
        }
    }
    while (*pattern == '*')
        pattern++;
    return !*pattern;
}

int string_find_token(const char *list, const char *token)
{
    for (int index = 0; *list; index++) {
        size_t length = strcspn(list, "| ");
        if (get_common_prefix_length(list, token) == length && !token[length])
            return index;
        list += length + (list[length] != '\0');
    }
    return -1;
}

void string_append_format(char *buffer, size_t size, const char *format, ...)
{
    size_t length = strlen(buffer);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(buffer + length, size - length, format, arguments);
    va_end(arguments);
}

unsigned string_get_edit_distance(const char *a, const char *b)
{
    enum { COMPARED_LENGTH_MAX = 127 };
    size_t a_length = strnlen(a, COMPARED_LENGTH_MAX);
    size_t b_length = strnlen(b, COMPARED_LENGTH_MAX);
    unsigned rows[3][COMPARED_LENGTH_MAX + 1];
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = (unsigned)j;
    for (size_t i = 1; i <= a_length; i++) {
        unsigned *row = rows[i % 3];
        const unsigned *above = rows[(i - 1) % 3];
        char character = lowercase_char(a[i - 1]);
        row[0] = (unsigned)i;
        for (size_t j = 1; j <= b_length; j++) {
            unsigned best = MIN(above[j], row[j - 1]) + 1;
            best = MIN(best, above[j - 1] + (character != lowercase_char(b[j - 1])));
            if (i > 1 && j > 1 && character == lowercase_char(b[j - 2]) &&
                lowercase_char(a[i - 2]) == lowercase_char(b[j - 1]))
                best = MIN(best, rows[(i - 2) % 3][j - 2] + 1);
            row[j] = best;
        }
    }
    return rows[a_length % 3][b_length];
}

struct line_reader create_line_reader(const void *bytes, size_t size)
{
    static const char byte_order_mark[3] = { '\xef', '\xbb', '\xbf' };
    struct line_reader reader = { .next = bytes, .end = (const char *)bytes + size };
    if (size >= sizeof byte_order_mark && memcmp(bytes, byte_order_mark, sizeof byte_order_mark) == 0)
        reader.next += sizeof byte_order_mark;
    return reader;
}

bool line_reader_read_line(struct line_reader *reader)
{
    const char *cursor = reader->next;
    if (cursor == reader->end)
        return false;
    reader->text = cursor;
    while (cursor < reader->end && *cursor != '\r' && *cursor != '\n')
        cursor++;
    reader->length = (size_t)(cursor - reader->text);
    if (cursor < reader->end && *cursor++ == '\r' && cursor < reader->end && *cursor == '\n')
        cursor++;
    reader->next = cursor;
    reader->line_number++;
    return true;
}
