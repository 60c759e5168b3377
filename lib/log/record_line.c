#include "lib/log/record_line.h"

#include <stdio.h>
#include <string.h>

#include "lib/math/crc32.h"
#include "lib/text/string_utils.h"

enum { MARKER_LENGTH = sizeof RECORD_MARKER - 1, BOOT_DIGITS = 6, CHECKSUM_DIGITS = 8 };

static const char *skip_digits(const char *string)
{
    while (char_is_digit(*string))
        string++;
    return string;
}

/* The kind of an unquoted value. */
static inline enum record_kind classify_unquoted_value(const char *value)
{
    const char *digits = value + (*value == '-');
    const char *end = skip_digits(digits);
    if (end == digits)
        return (*value == 't' && strcmp(value, "true") == 0) || (*value == 'f' && strcmp(value, "false") == 0)
                   ? RECORD_BOOLEAN
                   : RECORD_STRING;
    if (*digits == '0' && end > digits + 1)
        return RECORD_STRING;
    if (*end == '.' && char_is_digit(end[1]))
        end = skip_digits(end + 1);
    return *end ? RECORD_STRING : RECORD_NUMBER;
}

/* RECORD_MARKER inside a string is escaped, so that user text is never parsed as a record. */
static bool needs_hex_escape(const char *cursor)
{
    return *cursor < ' ' || *cursor > '~' ||
           (cursor[0] == RECORD_MARKER[0] && cursor[1] == RECORD_MARKER[1] && char_is_digit(cursor[2]));
}

static bool needs_quotes(const char *string)
{
    for (const char *cursor = string; *cursor; cursor++)
        if (needs_hex_escape(cursor) || *cursor == ' ' || *cursor == '"' || *cursor == '\\')
            return true;
    return !*string || classify_unquoted_value(string) != RECORD_STRING;
}

static char *write_quoted_string(char *out, const char *string)
{
    *out++ = '"';
    for (; *string; string++) {
        if (needs_hex_escape(string)) {
            out += snprintf(out, sizeof "\\x00", "\\x%02x", (unsigned char)*string);
            continue;
        }
        if (*string == '"' || *string == '\\')
            *out++ = '\\';
        *out++ = *string;
    }
    *out++ = '"';
    return out;
}

size_t record_encode_line(char line[RECORD_LINE_SIZE], const struct record *record, struct record_id id)
{
    char *out = line + snprintf(line, RECORD_LINE_SIZE, RECORD_MARKER "%d:%06x:%llu %s", RECORD_FORMAT_VERSION,
                                id.boot_id & 0xffffff, (unsigned long long)id.sequence, record->type);
    for (const struct record_field *field = record->fields; field < record->fields + record->field_count; field++) {
        *out++ = ' ';
        out = stpcpy(out, field->key);
        *out++ = '=';
        out = field->kind == RECORD_STRING && needs_quotes(field->value) ? write_quoted_string(out, field->value)
                                                                         : stpcpy(out, field->value);
    }
    size_t length = (size_t)(out - line);
    return length + (size_t)snprintf(out, RECORD_LINE_SIZE - length, " *%08x", compute_crc32(line, length));
}

/* Reads from a line that is not terminated, and writes into a record's storage. */
struct record_decoder {
    const char *cursor, *end;
    char *out, *out_end;
};

static bool consume_character(struct record_decoder *decoder, char character)
{
    if (decoder->cursor == decoder->end || *decoder->cursor != character)
        return false;
    decoder->cursor++;
    return true;
}

static inline bool parse_decimal(struct record_decoder *decoder, size_t max_digits, uint64_t *value)
{
    const char *start = decoder->cursor;
    const char *end = start + MIN(max_digits, (size_t)(decoder->end - start));
    for (*value = 0; decoder->cursor < end && char_is_digit(*decoder->cursor); decoder->cursor++)
        *value = *value * 10 + (uint64_t)(*decoder->cursor - '0');
    return decoder->cursor > start;
}

/* Uses a table, because branches on checksum digits are unpredictable. */
static inline bool parse_hex(struct record_decoder *decoder, int digits, uint32_t *value)
{
    enum { VALID = 16 };
    static const uint8_t table[256] = { ['0'] = VALID, 17, 18, 19, 20, 21, 22, 23, 24, 25,
                                        ['a'] = 26,    27, 28, 29, 30, 31 };
    if (decoder->end - decoder->cursor < digits)
        return false;
    unsigned valid = VALID;
    for (*value = 0; digits--; decoder->cursor++) {
        unsigned entry = table[(uint8_t)*decoder->cursor];
        valid &= entry;
        *value = *value << 4 | entry % VALID;
    }
    return valid;
}

typedef char char_vector [[gnu::vector_size(16)]];

/* Works on a char and on a char_vector. */
#define ENDS_TOKEN(character, delimiter)                                                                               \
    (((character) <= ' ') | ((character) > '~') | ((character) == '"') | ((character) == '\\') |                       \
     ((character) == (delimiter)))

/* Copies an unquoted token, up to `delimiter`. Returns nullptr if it is empty or does not fit. */
static inline const char *parse_token(struct record_decoder *decoder, char delimiter)
{
    size_t capacity = (size_t)MIN(decoder->end - decoder->cursor, decoder->out_end - decoder->out);
    char *token = decoder->out;
    size_t length = 0;
    unsigned end_mask = 0;
    while (!end_mask && length + sizeof(char_vector) <= capacity) {
        char_vector characters;
        __builtin_memcpy(&characters, decoder->cursor + length, sizeof characters);
        __builtin_memcpy(token + length, &characters, sizeof characters);
        end_mask = (unsigned)__builtin_ia32_pmovmskb128((char_vector)ENDS_TOKEN(characters, delimiter));
        length += end_mask ? find_first_bit(end_mask) : sizeof characters;
    }
    for (; !end_mask && length < capacity && !ENDS_TOKEN(decoder->cursor[length], delimiter); length++)
        token[length] = decoder->cursor[length];
    if (!length || token + length == decoder->out_end)
        return nullptr;
    token[length] = '\0';
    decoder->cursor += length;
    decoder->out += length + 1;
    return token;
}

static inline const char *parse_quoted_string(struct record_decoder *decoder)
{
    const char *string = decoder->out;
    while (decoder->cursor < decoder->end && decoder->out < decoder->out_end && *decoder->cursor >= ' ') {
        if (consume_character(decoder, '"')) {
            *decoder->out++ = '\0';
            return string;
        }
        uint32_t code;
        if (consume_character(decoder, '\\') && consume_character(decoder, 'x')) {
            if (!parse_hex(decoder, 2, &code) || !code)
                return nullptr;
            *decoder->out++ = (char)code;
        } else if (decoder->cursor < decoder->end) {
            *decoder->out++ = *decoder->cursor++;
        }
    }
    return nullptr;
}

/* Stops at the space before the checksum. */
static inline bool parse_fields(struct record_decoder *decoder, struct record *record)
{
    while (decoder->end - decoder->cursor > 1 && decoder->cursor[1] != '*') {
        if (record->field_count == RECORD_FIELDS_MAX || !consume_character(decoder, ' '))
            return false;
        struct record_field *field = &record->fields[record->field_count++];
        field->key = parse_token(decoder, '=');
        if (!field->key || !consume_character(decoder, '='))
            return false;
        bool quoted = consume_character(decoder, '"');
        field->value = quoted ? parse_quoted_string(decoder) : parse_token(decoder, ' ');
        if (!field->value)
            return false;
        field->kind = quoted ? RECORD_STRING : classify_unquoted_value(field->value);
    }
    return true;
}

enum record_line_status record_decode_line(const char *line, size_t length, struct record *record, struct record_id *id,
                                           size_t *consumed)
{
    if (length < MARKER_LENGTH || memcmp(line, RECORD_MARKER, MARKER_LENGTH) != 0)
        return RECORD_LINE_NOT_A_RECORD;
    struct record_decoder decoder = { line + MARKER_LENGTH, line + length, record->storage,
                                      record->storage + RECORD_STORAGE_SIZE };
    uint64_t version;
    if (!parse_decimal(&decoder, 3, &version) || !consume_character(&decoder, ':') ||
        !parse_hex(&decoder, BOOT_DIGITS, &id->boot_id) || !consume_character(&decoder, ':'))
        return RECORD_LINE_NOT_A_RECORD;
    if (!parse_decimal(&decoder, 19, &id->sequence) || !id->sequence || !consume_character(&decoder, ' '))
        return RECORD_LINE_CORRUPT;
    record->type = parse_token(&decoder, ' ');
    record->field_count = 0;
    if (!record->type || !parse_fields(&decoder, record))
        return RECORD_LINE_CORRUPT;
    size_t checksummed_length = (size_t)(decoder.cursor - line);
    if (!consume_character(&decoder, ' ') || !consume_character(&decoder, '*') ||
        !parse_hex(&decoder, CHECKSUM_DIGITS, &record->checksum) ||
        record->checksum != compute_crc32(line, checksummed_length))
        return RECORD_LINE_CORRUPT;
    *consumed = (size_t)(decoder.cursor - line);
    record->storage_used = (size_t)(decoder.out - record->storage);
    return version == RECORD_FORMAT_VERSION ? RECORD_LINE_VALID : RECORD_LINE_NEWER_VERSION;
}
