/* Number parsing and formatting, identical in the image and on Linux. number_parse_* reject trailing characters. */
#pragma once

#include "lib/math/base.h"

enum { NUMBER_STRING_SIZE = 40 };

/* The value of a hexadecimal digit, or -1. */
int parse_hex_digit(char character);

/* Reads the digits of `base` at *cursor and moves past them. Fails on no digits and on overflow. */
[[nodiscard]] bool number_scan_digits(const char **cursor, unsigned base, uint64_t *value);

/* As number_scan_digits: decimal, hexadecimal after 0x, or octal after 0. */
[[nodiscard]] bool number_scan_c_integer(const char **cursor, uint64_t *value);

/* Decimal, or hexadecimal after 0x. */
[[nodiscard]] bool number_parse_u64(const char *string, uint64_t *value);

/* As number_parse_u64, with an optional suffix k, m or g (powers of 1024) and an optional B or iB. */
[[nodiscard]] bool number_parse_size(const char *string, uint64_t *bytes);

/* Reads [-]digits[.digits] at *cursor and moves past it; stops before "..", so that it can read a range. */
[[nodiscard]] bool number_scan_real(const char **cursor, double *value);

/* Formats with up to four decimals, or four significant digits below 1, and no exponent. Fails if `value` is not
 * finite or its magnitude is at least 2^64. */
[[nodiscard]] bool number_format_real(char string[NUMBER_STRING_SIZE], double value);
