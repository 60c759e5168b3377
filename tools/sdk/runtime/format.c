/* printf formatting. stb_sprintf writes each conversion; arguments are fetched here because it lacks L, hh and h. */
#include "tools/sdk/runtime/format.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STB_SPRINTF_IMPLEMENTATION
#include <stb/stb_sprintf.h>

static void write_to_sink(struct format_sink *sink, const char *string, size_t length)
{
    sink->write(sink, string, length);
    sink->length += length;
}

static char *write_stb_chunk(const char *chunk, void *sink, int length)
{
    write_to_sink(sink, chunk, (size_t)length);
    return (char *)chunk;
}

static void format_argument(struct format_sink *sink, const char *conversion, ...)
{
    char chunk[STB_SPRINTF_MIN];
    va_list arguments;
    va_start(arguments);
    (void)stbsp_vsprintfcb(write_stb_chunk, sink, chunk, conversion, arguments);
    va_end(arguments);
}

static int scan_number(const char **cursor, va_list *arguments)
{
    if (**cursor == '*') {
        ++*cursor;
        return va_arg(*arguments, int);
    }
    int number = 0;
    for (; **cursor >= '0' && **cursor <= '9'; ++*cursor)
        number = 10 * number + **cursor - '0';
    return number;
}

/* Returns the width in bits of an integer with this length modifier. */
static int scan_length_modifier(const char **cursor, va_list *arguments)
{
    if (**cursor == 'w') {
        ++*cursor;
        return scan_number(cursor, arguments);
    }
    int bits = 32;
    for (; **cursor && strchr("hljztL", **cursor); ++*cursor)
        bits = **cursor == 'h' ? bits / 2 : 64;
    return bits;
}

/* Returns the end of the conversion at `start`, or nullptr if the conversion is unsupported. */
static const char *write_conversion(struct format_sink *sink, const char *start, va_list *arguments)
{
    const char *cursor = start + 1;
    while (*cursor && strchr("-+ #0'", *cursor))
        cursor++;
    size_t flags_length = (size_t)(cursor - start);
    int width = scan_number(&cursor, arguments), precision = -1;
    if (*cursor == '.') {
        cursor++;
        precision = scan_number(&cursor, arguments);
    }
    int bits = scan_length_modifier(&cursor, arguments);
    if (!*cursor || bits < 8 || bits > 64)
        return nullptr;

    /* Flags are emitted in the order that stb_sprintf requires. The ' flag has no effect in the C locale. */
    char conversion[16] = "%", *out = conversion + 1;
    for (const char *flag = "-+ #0"; *flag; flag++)
        if (memchr(start, *flag, flags_length) || (*flag == '-' && width < 0))
            *out++ = *flag;
    bool is_integer = strchr("diuoxXbB", *cursor);
    *stpcpy(out, is_integer ? "*.*ll" : "*.*") = *cursor;
    width = width < 0 ? -width : width;
    precision = precision < 0 ? -1 : precision;

    if (is_integer) {
        uint64_t value = (bits > 32 ? va_arg(*arguments, uint64_t) : va_arg(*arguments, unsigned)) << (64 - bits);
        format_argument(sink, conversion, width, precision,
                        strchr("di", *cursor) ? (uint64_t)((int64_t)value >> (64 - bits)) : value >> (64 - bits));
    } else if (strchr("fFeEgGaA", *cursor)) {
        format_argument(sink, conversion, width, precision,
                        cursor[-1] == 'L' ? (double)va_arg(*arguments, long double) : va_arg(*arguments, double));
    } else if (*cursor == 'c') {
        format_argument(sink, conversion, width, precision, va_arg(*arguments, int));
    } else if (*cursor == 's' && bits == 32) {
        format_argument(sink, conversion, width, precision, va_arg(*arguments, char *));
    } else if (*cursor == 'p') {
        format_argument(sink, conversion[1] == '-' ? "%-#*llx" : "%#*llx", width, va_arg(*arguments, void *));
    } else if (*cursor == '%') {
        write_to_sink(sink, cursor, 1);
    } else {
        return nullptr;
    }
    return cursor + 1;
}

int pmuboot_format(struct format_sink *sink, const char *format, va_list arguments)
{
    va_list remaining;
    va_copy(remaining, arguments);
    for (const char *cursor = format; *cursor;) {
        size_t literal_length = strcspn(cursor, "%");
        write_to_sink(sink, cursor, literal_length);
        cursor += literal_length;
        if (*cursor && !(cursor = write_conversion(sink, cursor, &remaining))) {
            (void)fputs("\nprintf: unsupported conversion in the format ", stdout);
            (void)puts(format);
            abort();
        }
    }
    va_end(remaining);
    return (int)sink->length;
}
