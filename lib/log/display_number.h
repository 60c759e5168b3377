/* Formats a record's numbers for people. Rounding works on the decimal digits, so 64-bit counts stay exact. */
#pragma once

#include "lib/math/base.h"

enum { DISPLAY_NUMBER_SIZE = 64 };

/* The strings point into the buffers, or to the arguments where those are left unchanged. */
struct display_quantity {
    const char *value, *uncertainty, *unit;
    bool is_approximate; /* Rounding left an integer or 0, which reads as exact without its uncertainty. */
    char value_buffer[DISPLAY_NUMBER_SIZE], uncertainty_buffer[DISPLAY_NUMBER_SIZE];
};

/* Separates the thousands with commas, and optionally rounds a fraction to four significant digits. Returns `buffer`,
 * or `number` if that needs no change or is not a number. */
const char *display_format_number(char buffer[DISPLAY_NUMBER_SIZE], const char *number, bool rounds_fraction);

/* Rounds `uncertainty` to one significant digit (two if it begins with 1) and `value` to the same decimal position. An
 * uncertainty of "0" keeps every digit; one of "" keeps every digit of an integer, and at least four of a fraction.
 * Bytes and nanoseconds are converted to larger units. The unit may contain a micro sign in UTF-8. */
void display_format_quantity(struct display_quantity *quantity, const char *value, const char *uncertainty,
                             const char *unit);

/* Returns `number` times `factor` in `buffer`, or `number` if that is not a number. */
const char *display_scale_number(char buffer[DISPLAY_NUMBER_SIZE], const char *number, double factor);
