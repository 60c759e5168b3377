#include "lib/text/utf16.h"

#include <stdlib.h>
#include <string.h>

enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATE_BITS = 10 };
enum { SUPPLEMENTARY_PLANE_START = 0x10000, REPLACEMENT = 0xfffd };
enum { CONTINUATION = 0x80, CONTINUATION_BITS = 6, CODE_POINT_MAX = 0x10ffff };

size_t utf16_get_length(const uint16_t *units)
{
    size_t count = 0;
    while (units[count])
        count++;
    return count;
}

static uint32_t get_code_unit(const uint8_t *units, size_t index, bool big_endian)
{
    return (uint32_t)units[2 * index + !big_endian] << 8 | units[2 * index + big_endian];
}

static bool is_surrogate(uint32_t unit, uint32_t kind)
{
    return unit >> SURROGATE_BITS == kind >> SURROGATE_BITS;
}

static char *encode_utf8(char *out, uint32_t code)
{
    static const uint8_t leads[] = { 0x00, 0xc0, 0xe0, 0xf0 };
    unsigned continuation_count = (unsigned)((code >= 0x80) + (code >= 0x800) + (code >= SUPPLEMENTARY_PLANE_START));
    *out++ = (char)(leads[continuation_count] | code >> (continuation_count * CONTINUATION_BITS));
    while (continuation_count--)
        *out++ = (char)(CONTINUATION |
                        (code >> (continuation_count * CONTINUATION_BITS) & make_low_mask(CONTINUATION_BITS)));
    return out;
}

char *convert_utf16_to_utf8(const void *units, size_t count, bool big_endian, size_t *length)
{
    char *string = malloc(3 * count + 1);
    if (!string)
        return nullptr;
    char *out = string;
    for (size_t i = 0; i < count; i++) {
        uint32_t code = get_code_unit(units, i, big_endian);
        uint32_t next = i + 1 < count ? get_code_unit(units, i + 1, big_endian) : 0;
        if (is_surrogate(code, HIGH_SURROGATE) && is_surrogate(next, LOW_SURROGATE)) {
            code = SUPPLEMENTARY_PLANE_START + ((code - HIGH_SURROGATE) << SURROGATE_BITS) + (next - LOW_SURROGATE);
            i++;
        } else if (is_surrogate(code, HIGH_SURROGATE) || is_surrogate(code, LOW_SURROGATE)) {
            code = REPLACEMENT;
        }
        out = encode_utf8(out, code);
    }
    *out = '\0';
    *length = (size_t)(out - string);
    return string;
}

static uint32_t decode_utf8(const uint8_t **cursor)
{
    static const uint32_t min_code_points[] = { 0, 0x80, 0x800, SUPPLEMENTARY_PLANE_START };
    uint32_t lead = *(*cursor)++;
    if (lead < CONTINUATION)
        return lead;
    unsigned continuation_count = (unsigned)((lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0));
    uint32_t code = lead & (uint32_t)make_low_mask(7 - continuation_count);
    for (unsigned i = 0; i < continuation_count; i++) {
        if (**cursor >> CONTINUATION_BITS != CONTINUATION >> CONTINUATION_BITS)
            return REPLACEMENT;
        code = code << CONTINUATION_BITS | (*(*cursor)++ & (uint32_t)make_low_mask(CONTINUATION_BITS));
    }
    return continuation_count && code >= min_code_points[continuation_count] && code <= CODE_POINT_MAX ? code
                                                                                                       : REPLACEMENT;
}

uint16_t *convert_utf8_to_utf16(const char *string)
{
    uint16_t *units = malloc((strlen(string) + 1) * sizeof *units);
    if (!units)
        return nullptr;
    uint16_t *out = units;
    for (const uint8_t *cursor = (const uint8_t *)string; *cursor;) {
        uint32_t code = decode_utf8(&cursor);
        if (code >= SUPPLEMENTARY_PLANE_START) {
            *out++ = (uint16_t)(HIGH_SURROGATE + ((code - SUPPLEMENTARY_PLANE_START) >> SURROGATE_BITS));
            code = LOW_SURROGATE + (code & (uint32_t)make_low_mask(SURROGATE_BITS));
        }
        *out++ = (uint16_t)code;
    }
    *out = 0;
    return units;
}
