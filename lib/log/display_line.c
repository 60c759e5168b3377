#include "lib/log/display_line.h"

static const char micro_sign[] = "µ";

void display_end_line(struct display_line *line)
{
    struct display *display = line->display;
    char expanded[2 * DISPLAY_WIDTH_MAX + 1];
    line->text[line->length] = '\0';
    if (line->has_micro_sign) {
        char *out = expanded;
        for (size_t i = 0; i <= line->length; *out++ = line->text[i++])
            if (line->text[i] == micro_sign[1])
                *out++ = micro_sign[0];
    }
    bool is_styled = line->style != DISPLAY_PLAIN && display->set_style && line->length;
    if (is_styled)
        display->set_style(display->context, line->style);
    display->print_line(display->context, line->has_micro_sign ? expanded : line->text);
    if (is_styled)
        display->set_style(display->context, DISPLAY_PLAIN);
    display->has_output = true;
    line->has_micro_sign = false;
    line->length = 0;
}

/* Copies whole words of printable ASCII, and returns their length in bytes. */
static size_t copy_printable_words(char *out, const char *text, size_t length)
{
    constexpr uint64_t ONES = UINT64_MAX / 0xff;
    size_t copied = 0;
    for (uint64_t word; copied + sizeof word <= length; copied += sizeof word) {
        __builtin_memcpy(&word, text + copied, sizeof word);
        if (((word - ' ' * ONES) | (word + ONES) | word) & 0x80 * ONES)
            break;
        __builtin_memcpy(out + copied, &word, sizeof word);
    }
    return copied;
}

/* Replaces unprintable characters, which could be terminal control sequences. */
static void write_at_column(struct display_line *line, size_t column, const char *text, size_t length)
{
    memset(line->text + line->length, ' ', column - line->length);
    const char *end = text + length;
    size_t copied = copy_printable_words(line->text + column, text, length);
    char *out = line->text + column + copied;
    for (text += copied; text < end; text++) {
        if (*text >= ' ' && *text <= '~') {
            *out++ = *text;
        } else if (*text == micro_sign[0] && text + 1 < end && text[1] == micro_sign[1]) {
            line->has_micro_sign = line->display->is_utf8;
            *out++ = line->has_micro_sign ? micro_sign[1] : 'u';
            text++;
        } else {
            *out++ = *text == '\t' ? ' ' : '?';
        }
    }
    line->length = (size_t)(out - line->text);
}

void display_write_wrapped(struct display_line *line, size_t column, const char *text)
{
    size_t width = line->display->width;
    size_t length = strlen(text);
    while (length && column + length > width) {
        size_t capacity = column < width ? strnlen(text, width - column) : 0;
        size_t wrap_length = capacity;
        while (wrap_length && text[wrap_length] != ' ')
            wrap_length--;
        if (!wrap_length && column <= DISPLAY_INDENT)
            wrap_length = capacity;
        if (wrap_length)
            write_at_column(line, column, text, wrap_length);
        if (line->length)
            display_end_line(line);
        wrap_length += text[wrap_length] == ' ';
        text += wrap_length;
        length -= wrap_length;
        column = DISPLAY_INDENT;
    }
    if (length)
        write_at_column(line, column, text, length);
}

void display_append_string(struct display_line *line, size_t gap, const char *text)
{
    display_write_wrapped(line, line->length ? line->length + gap : 0, text);
}

/* Returns the column after the last cell. An overlong cell shifts the following cells right or, at
 * DISPLAY_SCREEN_WIDTH, onto a new line. */
static size_t write_cells(struct display_line *line, const struct display_cell *cells, size_t count, bool headings)
{
    size_t start = 0;
    for (const struct display_cell *cell = cells; cell < cells + count; cell++) {
        const char *text = headings ? cell->heading : cell->text;
        size_t length = strlen(text);
        size_t column = cell->right_aligned && length < cell->width ? start + cell->width - length : start;
        if (length && line->length && line->length >= column) {
            if (line->display->width == DISPLAY_SCREEN_WIDTH && line->length > column + DISPLAY_INDENT)
                display_end_line(line);
            else
                column = line->length + 1;
        }
        if (column + length <= line->display->width && length)
            write_at_column(line, column, text, length);
        else
            display_write_wrapped(line, column, text);
        start += cell->width + 1;
    }
    return start;
}

void display_print_row(struct display_line *line, const struct display_cell *cells, size_t count, bool headings,
                       const char *notes)
{
    size_t width = line->display->width, cells_end = write_cells(line, cells, count, headings);
    if (*notes) {
        size_t column = MAX(cells_end, line->length + 1) + 1;
        size_t length = strlen(notes);
        if (column + length > width && column >= width / 2)
            column = line->length + 2 + length <= width ? line->length + 2 : width;
        display_write_wrapped(line, column, notes);
    }
    display_end_line(line);
}
