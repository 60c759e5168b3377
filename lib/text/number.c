#include "lib/text/number.h"

#include <stdckdint.h>
#include <stdio.h>

#include "lib/text/string_utils.h"

int parse_hex_digit(char character)
{
    character = lowercase_char(character);
    if (char_is_digit(character))
        return character - '0';
    return character >= 'a' && character <= 'f' ? character - 'a' + 10 : -1;
}

bool number_scan_digits(const char **cursor, unsigned base, uint64_t *value)
{
    const char *next = *cursor;
    uint64_t total = 0;
    for (unsigned digit; (digit = (unsigned)parse_hex_digit(*next)) < base; next++)
        if (ckd_mul(&total, total, base) || ckd_add(&total, total, digit))
            return false;
    if (next == *cursor)
        return false;
    *cursor = next;
    *value = total;
    return true;
}

bool number_scan_c_integer(const char **cursor, uint64_t *value)
{
    return number_scan_digits(cursor, string_skip_prefix(cursor, "0x") ? 16 : **cursor == '0' ? 8 : 10, value);
}

static bool scan_decimal_or_hex(const char **cursor, uint64_t *value)
{
    return number_scan_digits(cursor, string_skip_prefix(cursor, "0x") ? 16 : 10, value);
}

bool number_parse_u64(const char *string, uint64_t *value)
{
    return scan_decimal_or_hex(&string, value) && !*string;
}

bool number_parse_size(const char *string, uint64_t *bytes)
{
    if (!scan_decimal_or_hex(&string, bytes))
        return false;
    if (!*string || string_equals_nocase(string, "b"))
        return true;
    int unit = string_find_token("k kb kib m mb mib g gb gib", string);
    return unit >= 0 && !ckd_mul(bytes, *bytes, KIB << (10 * (unit / 3)));
}

bool number_scan_real(const char **cursor, double *value)
{
    bool negative = **cursor == '-';
    const char *next = *cursor + negative;
    uint64_t integer_part;
    if (!number_scan_digits(&next, 10, &integer_part))
        return false;
    double digits = (double)integer_part;
    double scale = 1;
    if (next[0] == '.' && char_is_digit(next[1])) {
        for (next++; char_is_digit(*next); next++) {
            if (scale < 1e18) {
                digits = digits * 10 + parse_hex_digit(*next);
                scale *= 10;
            }
        }
    }
    *value = (negative ? -digits : digits) / scale;
    *cursor = next;
    return true;
}

bool number_format_real(char string[NUMBER_STRING_SIZE], double value)
{
    double magnitude = __builtin_fabs(value);
    if (!(magnitude < 0x1p64))
        return false;
    unsigned long long integer_part = (unsigned long long)magnitude;
    double fraction = magnitude - (double)integer_part;
    int decimals = 4;
    unsigned long long scale = 10000;
    for (; !integer_part && decimals < 15 && fraction * (double)scale < 1000; decimals++)
        scale *= 10;
    unsigned long long digits = (unsigned long long)(fraction * (double)scale * 2 + 1) / 2;
    integer_part += digits / scale;
    digits %= scale;
    const char *sign = value < 0 && (integer_part || digits) ? "-" : "";
    if (!digits) {
        (void)snprintf(string, NUMBER_STRING_SIZE, "%s%llu", sign, integer_part);
        return true;
    }
    for (; digits % 10 == 0; decimals--)
        digits /= 10;
    (void)snprintf(string, NUMBER_STRING_SIZE, "%s%llu.%0*llu", sign, integer_part, decimals, digits);
    return true;
}
