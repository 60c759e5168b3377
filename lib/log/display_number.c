#include "lib/log/display_number.h"

#include "lib/log/record.h"
#include "lib/text/number.h"
#include "lib/text/string_utils.h"

enum {
    INTEGER_DIGITS = 24,
    DIGIT_COUNT = 48,
    DEFAULT_SIGNIFICANT_DIGITS = 4,
    LOGGED_DECIMALS = 4, /* See number_format_real. */
    UNIT_STEPS_MAX = 4,
};

/* Fixed point: digits[INTEGER_DIGITS - 1] is the units digit. */
struct decimal {
    char digits[DIGIT_COUNT];
    int first, end; /* The index of the first digit that is not 0 (`end` if none), and the index after the last. */
    bool is_negative;
};

static void find_first_digit(struct decimal *decimal, int index)
{
    while (index < decimal->end && decimal->digits[index] == '0')
        index++;
    decimal->first = index;
}

/* Fails unless `number` is [-]digits[.digits] and leaves room for a carry. */
static bool parse_decimal(struct decimal *decimal, const char *number)
{
    decimal->is_negative = *number == '-';
    number += decimal->is_negative;
    int length = 0;
    while (char_is_digit(number[length]))
        length++;
    if (!length || length >= INTEGER_DIGITS)
        return false;
    memset(decimal->digits, '0', DIGIT_COUNT);
    for (decimal->end = INTEGER_DIGITS - length; decimal->end < INTEGER_DIGITS;)
        decimal->digits[decimal->end++] = *number++;
    if (*number == '.')
        for (number++; char_is_digit(*number) && decimal->end < DIGIT_COUNT;)
            decimal->digits[decimal->end++] = *number++;
    find_first_digit(decimal, INTEGER_DIGITS - length);
    return !*number;
}

/* Rounds half away from zero to the digits before index `end`, or pads with zeros up to it. */
static void round_decimal(struct decimal *decimal, int end)
{
    int index = end - 1;
    if (end < decimal->end) {
        bool carry = decimal->digits[end] >= '5';
        memset(decimal->digits + end, '0', (size_t)(decimal->end - end));
        while (carry && decimal->digits[index] == '9')
            decimal->digits[index--] = '0';
        decimal->digits[index] = (char)(decimal->digits[index] + carry);
    }
    decimal->end = MAX(end, INTEGER_DIGITS);
    find_first_digit(decimal, MIN(index, decimal->first));
}

static const char *format_decimal(char buffer[DISPLAY_NUMBER_SIZE], const struct decimal *decimal)
{
    char *out = buffer;
    if (decimal->is_negative && decimal->first < decimal->end)
        *out++ = '-';
    for (int index = MIN(decimal->first, INTEGER_DIGITS - 1); index < decimal->end; index++) {
        if (index == INTEGER_DIGITS)
            *out++ = '.';
        else if (index < INTEGER_DIGITS && index > decimal->first && index % 3 == INTEGER_DIGITS % 3)
            *out++ = ',';
        *out++ = decimal->digits[index];
    }
    *out = '\0';
    return buffer;
}

static void round_fraction(struct decimal *decimal)
{
    round_decimal(decimal, MIN(MAX(decimal->first + DEFAULT_SIGNIFICANT_DIGITS, INTEGER_DIGITS), decimal->end));
}

const char *display_format_number(char buffer[DISPLAY_NUMBER_SIZE], const char *number, bool rounds_fraction)
{
    struct decimal decimal;
    if (!number[0] || !number[1] || !number[2] || !number[3] || !parse_decimal(&decimal, number))
        return number;
    if (rounds_fraction)
        round_fraction(&decimal);
    return format_decimal(buffer, &decimal);
}

const char *display_scale_number(char buffer[DISPLAY_NUMBER_SIZE], const char *number, double factor)
{
    static_assert((int)NUMBER_STRING_SIZE <= (int)DISPLAY_NUMBER_SIZE);
    double value;
    const char *end = number;
    return number_scan_real(&end, &value) && !*end && number_format_real(buffer, value * factor) ? buffer : number;
}

/* Returns the factor that converts `value` to the new *unit. */
static double select_unit(const char **unit, const char *value)
{
    static const struct unit_series {
        double step;
        const char *names[UNIT_STEPS_MAX + 1];
    } series_list[] = { { KIB, { "bytes", "KiB", "MiB", "GiB", "TiB" } }, { 1000, { "ns", "µs", "ms", "s" } } };
    double number, factor = 1;
    for (const struct unit_series *series = series_list; series < series_list + ARRAY_LENGTH(series_list); series++) {
        if (!record_is_same_name(*unit, series->names[0]) || !number_scan_real(&value, &number) || *value)
            continue;
        for (size_t i = 1; i <= UNIT_STEPS_MAX && series->names[i] && number * factor >= series->step; i++) {
            factor /= series->step;
            *unit = series->names[i];
        }
    }
    return factor;
}

/* Leaves `value` as it is and fails if `uncertainty` is too small to change a logged digit. */
static bool round_to_uncertainty(struct decimal *value, struct decimal *uncertainty, bool *is_approximate)
{
    if (uncertainty->first == uncertainty->end)
        return false;
    int end = uncertainty->first + 1 + (uncertainty->digits[uncertainty->first] == '1');
    end = MIN(end, MAX(value->end, INTEGER_DIGITS + LOGGED_DECIMALS));
    round_decimal(uncertainty, end);
    if (uncertainty->first == uncertainty->end)
        return false;
    /* A whole number that is certain to three decimals is easier to read without them. */
    if (value->end == INTEGER_DIGITS && uncertainty->first >= INTEGER_DIGITS + LOGGED_DECIMALS - 1)
        return true;
    bool was_zero = value->first == value->end;
    /* A count of at least 1 never reads as 0. */
    round_decimal(value, value->first < INTEGER_DIGITS ? MAX(end, value->first + 1) : end);
    *is_approximate = end <= INTEGER_DIGITS || (!was_zero && value->first == value->end);
    return true;
}

void display_format_quantity(struct display_quantity *quantity, const char *value, const char *uncertainty,
                             const char *unit)
{
    bool is_exact = record_is_same_name(uncertainty, "0");
    double factor = is_exact ? 1 : select_unit(&unit, value);
    if (factor != 1) {
        value = display_scale_number(quantity->value_buffer, value, factor);
        uncertainty = display_scale_number(quantity->uncertainty_buffer, uncertainty, factor);
    }
    quantity->value = value;
    quantity->uncertainty = is_exact ? "" : uncertainty;
    quantity->unit = unit;
    quantity->is_approximate = false;
    struct decimal decimal, error;
    if (!parse_decimal(&decimal, value))
        return;
    if (*uncertainty && !is_exact && parse_decimal(&error, uncertainty)) {
        quantity->uncertainty = round_to_uncertainty(&decimal, &error, &quantity->is_approximate)
                                    ? format_decimal(quantity->uncertainty_buffer, &error)
                                    : "";
    } else if (!*uncertainty) {
        round_fraction(&decimal);
    }
    quantity->value = format_decimal(quantity->value_buffer, &decimal);
}
