#include "tools/pmuboot/report/escape.h"

#include <stdarg.h>

#define UTF8_REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* Returns the length of the UTF-8 sequence at `string`; 0 if it is a control character or invalid in XML or JSON. */
static size_t get_utf8_length(const unsigned char *string)
{
    static const uint32_t min_code_points[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
    size_t length = *string >= 0xf8 ? 0 : *string >= 0xf0 ? 4 : *string >= 0xe0 ? 3 : *string >= 0xc0 ? 2 : 0;
    uint32_t code_point = *string & 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((string[i] & 0xc0) != 0x80)
            return 0;
        code_point = code_point << 6 | (string[i] & 0x3f);
    }
    bool forbidden = (code_point >= 0xd800 && code_point <= 0xdfff) || code_point == 0xfffe || code_point == 0xffff ||
                     code_point > 0x10ffff;
    return code_point < min_code_points[length] || forbidden ? 0 : length;
}

typedef const char *const escape_table[128];

static inline bool is_literal_char(unsigned char character, escape_table escapes)
{
    return character >= ' ' && character <= '~' && !escapes[character];
}

static char *escape_string_slow(char *out, const char *string, escape_table escapes, const char *control_format)
{
    while (*string) {
        unsigned char character = (unsigned char)*string;
        size_t length = 1;
        if (is_literal_char(character, escapes))
            *out++ = *string;
        else if (character < 128 && escapes[character])
            out = append_unescaped(out, escapes[character]);
        else if (character < 128 && control_format)
            out += sprintf(out, control_format, character);
        else if ((length = get_utf8_length((const unsigned char *)string)))
            out = mempcpy(out, string, length);
        else
            out = append_unescaped(out, UTF8_REPLACEMENT_CHARACTER);
        string += MAX(length, 1);
    }
    return out;
}

/* Fast path: most strings need no escaping. */
static inline char *escape_string(char *out, const char *string, escape_table escapes, const char *control_format)
{
    while (is_literal_char((unsigned char)*string, escapes))
        *out++ = *string++;
    return *string ? escape_string_slow(out, string, escapes, control_format) : out;
}

char *escape_json(char *out, const char *string)
{
    static escape_table escapes = { ['"'] = "\\\"", ['\\'] = "\\\\" };
    return escape_string(out, string, escapes, "\\u%04x");
}

char *escape_markup(char *out, const char *string)
{
    static escape_table escapes = { ['<'] = "&lt;",   ['>'] = "&gt;",  ['&'] = "&amp;", ['"'] = "&quot;",
                                    ['\''] = "&#39;", ['\t'] = "&#9;", ['\n'] = "&#10;" };
    return escape_string(out, string, escapes, nullptr);
}

char *escape_tap(char *out, const char *string)
{
    static escape_table escapes = { ['#'] = "\\#", ['\\'] = "\\\\", ['\t'] = " ", ['\n'] = " " };
    return escape_string(out, string, escapes, nullptr);
}

char *escape_csv(char *out, const char *string)
{
    static escape_table escapes = { ['"'] = "\"\"", ['\t'] = " ", ['\n'] = " " };
    const char *first = string;
    while (*first == ' ' || *first == '\t' || *first == '\n')
        first++;
    bool is_formula = *first == '=' || *first == '+' || *first == '-' || *first == '@';
    bool needs_quotes = is_formula;
    for (const char *cursor = first; *cursor; cursor++)
        needs_quotes |= *cursor == ',' || *cursor == ';' || *cursor == '"';
    out = append_unescaped(out, is_formula ? "\"'" : needs_quotes ? "\"" : "");
    return append_unescaped(escape_string(out, string, escapes, nullptr), needs_quotes ? "\"" : "");
}

char *replace_unprintable_chars(char *string)
{
    for (char *cursor = string; *cursor; cursor++)
        if (*cursor < ' ' || *cursor > '~')
            *cursor = '?';
    return string;
}

void write_markup(FILE *output, const char *template, ...)
{
    char escaped[ESCAPED_RECORD_SIZE];
    va_list arguments;
    va_start(arguments, template);
    for (const char *end; *template; template = end + (*end == '$')) {
        end = strchrnul(template, '$');
        write_span(output, template, end);
        if (*end)
            write_span(output, escaped, escape_markup(escaped, va_arg(arguments, const char *)));
    }
    va_end(arguments);
}
