#include "tools/pmuboot/report/log_scanner.h"

enum {
    ASCII_ESCAPE = 0x1b,
    NO_BREAK_SPACE = 0xa0,                  /* Last UTF-8 byte of U+00A0, a web console's space. */
    MARKER_SIZE = sizeof RECORD_MARKER,     /* With the first digit of the version. */
    RECORD_SPAN_MAX = 2 * RECORD_LINE_SIZE, /* Maximum length with terminal control sequences. */
    PREFIX_MAX = 128,                       /* Maximum length of a timestamp before a wrapped line. */
    TRIMMED_BREAKS_MAX = 5,                 /* Line breaks that are tested for a trimmed space. */
};

static const char *find_marker(const char *cursor, const char *end)
{
    for (; (cursor = memchr(cursor, RECORD_MARKER[0], (size_t)(end - cursor))) && end - cursor >= MARKER_SIZE; cursor++)
        if (cursor[1] == RECORD_MARKER[1] && cursor[2] >= '0' && cursor[2] <= '9')
            return cursor;
    return nullptr;
}

static bool is_line_end(char character)
{
    return character == '\r' || character == '\n';
}

/* Skips an ECMA-48 sequence. `cursor` points just past the escape character. */
static const char *skip_escape_sequence(const char *cursor, const char *end)
{
    if (cursor < end && *cursor == ']') {
        while (cursor < end && *cursor >= ' ')
            cursor++;
        return cursor;
    }
    char min_final_byte = cursor < end && *cursor == '[' ? '@' : '0';
    for (cursor += min_final_byte == '@'; cursor < end && *cursor >= ' ';)
        if (*cursor++ >= min_final_byte)
            break;
    return cursor;
}

/* One hypothesis of how a terminal wrapped a line. */
struct line_wrap_candidate {
    size_t prefix_length;  /* Bytes inserted before each row. */
    uint64_t trimmed_mask; /* Bit n is set if a space was trimmed at line break n. */
};

/* Copies the input to `line` without control sequences and line breaks, and returns its length, or 0 if it has no
 * '*' (the checksum delimiter). Sets `inner_break_count` to the number of line breaks before the last '*'. */
static size_t unwrap_line(char line[RECORD_LINE_SIZE], const char *cursor, const char *end,
                          struct line_wrap_candidate candidate, unsigned *inner_break_count)
{
    size_t length = 0;
    unsigned break_count = 0;
    bool has_delimiter = false;
    while (cursor < end && length < RECORD_LINE_SIZE) {
        char character = *cursor++;
        if (character >= ' ' && character <= '~') {
            line[length++] = character;
            has_delimiter |= character == '*';
            *inner_break_count = character == '*' ? break_count : *inner_break_count;
        } else if ((uint8_t)character == NO_BREAK_SPACE) {
            line[length++] = ' ';
        } else if (character == ASCII_ESCAPE) {
            cursor = skip_escape_sequence(cursor, end);
        } else if (is_line_end(character)) {
            while (cursor < end && is_line_end(*cursor))
                cursor++;
            cursor += MIN(candidate.prefix_length, (size_t)(end - cursor));
            if (break_count < TRIMMED_BREAKS_MAX && candidate.trimmed_mask & BIT(break_count))
                line[length++] = ' ';
            break_count++;
        }
    }
    return has_delimiter ? length : 0;
}

static bool has_valid_checksum(enum record_line_status status)
{
    return status == RECORD_LINE_VALID || status == RECORD_LINE_NEWER_VERSION;
}

static enum record_line_status decode_wrapped_line(const char *start, const char *end, size_t prefix_length,
                                                   struct record *record, struct record_id *id)
{
    char line[RECORD_LINE_SIZE];
    unsigned break_count = 0;
    size_t consumed;
    struct line_wrap_candidate candidate = { .prefix_length = prefix_length };
    for (; candidate.trimmed_mask < BIT(MIN(break_count, TRIMMED_BREAKS_MAX)); candidate.trimmed_mask++) {
        enum record_line_status status =
            record_decode_line(line, unwrap_line(line, start, end, candidate, &break_count), record, id, &consumed);
        if (has_valid_checksum(status))
            return status;
    }
    return RECORD_LINE_CORRUPT;
}

/* Tries each wrap candidate; a wrong candidate fails the checksum. */
static bool recover_wrapped_record(struct log_scanner *scanner, const char *start, const char *end)
{
    struct record record;
    struct record_id id = {};
    if (end - start < MARKER_SIZE + 2 || !memchr(start, '*', (size_t)(end - start)))
        return false;
    enum record_line_status status = decode_wrapped_line(start, end, 0, &record, &id);
    size_t prefix_length = 0;
    while (prefix_length < PREFIX_MAX && start - prefix_length > scanner->buffer &&
           !is_line_end(*(start - prefix_length - 1)))
        prefix_length++;
    if (!has_valid_checksum(status) && prefix_length && prefix_length < PREFIX_MAX)
        status = decode_wrapped_line(start, end, prefix_length, &record, &id);
    if (has_valid_checksum(status))
        scanner->line_callback(scanner->context, status, &record, id);
    return has_valid_checksum(status);
}

/* Returns the position at which scanning continues, which is `start` if the record may still be incomplete. */
static const char *scan_record(struct log_scanner *scanner, const char *start, const char *end, bool is_end_of_input)
{
    struct record record;
    struct record_id id = {};
    size_t consumed;
    size_t span_length = MIN((size_t)(end - start), RECORD_SPAN_MAX);
    enum record_line_status status = record_decode_line(start, span_length, &record, &id, &consumed);
    if (has_valid_checksum(status)) {
        scanner->line_callback(scanner->context, status, &record, id);
        return start + consumed;
    }
    const char *next = find_marker(start + 1, start + span_length);
    if (recover_wrapped_record(scanner, start, next ? next : start + span_length))
        return start + 1;
    if (!next && span_length < RECORD_SPAN_MAX && !is_end_of_input)
        return start;
    if (status == RECORD_LINE_CORRUPT)
        scanner->line_callback(scanner->context, status, &record, id);
    return next ? next : start + 1;
}

static void scan_buffer(struct log_scanner *scanner, bool is_end_of_input)
{
    const char *cursor = scanner->buffer + scanner->scan_offset;
    const char *end = scanner->buffer + scanner->size;
    const char *start;
    while ((start = find_marker(cursor, end)) && (cursor = scan_record(scanner, start, end, is_end_of_input)) != start)
        continue;
    if (!start && end - cursor >= MARKER_SIZE)
        cursor = end - (MARKER_SIZE - 1);
    scanner->scan_offset = (size_t)(cursor - scanner->buffer);
}

/* NUL bytes come from serial break conditions, from telnet, and from captures saved in UTF-16. */
static size_t copy_without_nuls(char *destination, const char *source, size_t size)
{
    if (!memchr(source, '\0', size)) {
        memcpy(destination, source, size);
        return size;
    }
    size_t length = 0;
    for (size_t i = 0; i < size; i++) {
        destination[length] = source[i];
        length += source[i] != '\0';
    }
    return length;
}

void log_scanner_feed_bytes(struct log_scanner *scanner, const char *bytes, size_t size)
{
    while (size) {
        if (scanner->scan_offset > SCANNER_BUFFER_SIZE / 2) {
            size_t dropped_size = scanner->scan_offset - PREFIX_MAX;
            scanner->scan_offset -= dropped_size;
            scanner->size -= dropped_size;
            memmove(scanner->buffer, scanner->buffer + dropped_size, scanner->size);
        }
        size_t chunk_size = MIN(size, SCANNER_BUFFER_SIZE - scanner->size);
        scanner->size += copy_without_nuls(scanner->buffer + scanner->size, bytes, chunk_size);
        bytes += chunk_size;
        size -= chunk_size;
        scan_buffer(scanner, false);
    }
}

void log_scanner_finish_input(struct log_scanner *scanner)
{
    scan_buffer(scanner, true);
    scanner->scan_offset = scanner->size = 0;
}
