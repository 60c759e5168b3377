/* Other C library functions that small benchmarks use. */
#include <errno.h>
#include <limits.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/math/sort.h"

char *strcpy(char *restrict destination, const char *restrict source)
{
    stpcpy(destination, source);
    return destination;
}

static unsigned get_digit_value(char character)
{
    unsigned lower = (unsigned)character | ('a' - 'A');
    if (character >= '0' && character <= '9')
        return (unsigned)character - '0';
    return lower >= 'a' && lower <= 'z' ? lower - 'a' + 10 : UINT_MAX;
}

/* The result is in two's complement. */
static uint64_t parse_integer(const char *string, char **end, unsigned base, bool is_signed)
{
    const char *cursor = string;
    while (*cursor == ' ' || (*cursor >= '\t' && *cursor <= '\r'))
        cursor++;
    bool negative = *cursor == '-';
    cursor += negative || *cursor == '+';
    if ((!base || base == 16) && cursor[0] == '0' && get_digit_value(cursor[1]) == get_digit_value('x') &&
        get_digit_value(cursor[2]) < 16)
        cursor += 2, base = 16;
    if (!base)
        base = *cursor == '0' ? 8 : 10;

    const char *digits = cursor;
    uint64_t value = 0;
    bool overflowed = false;
    for (; get_digit_value(*cursor) < base; cursor++)
        overflowed |= ckd_mul(&value, value, base) || ckd_add(&value, value, get_digit_value(*cursor));
    if (end)
        *end = (char *)(cursor > digits ? cursor : string);
    uint64_t limit = is_signed ? (uint64_t)INT64_MAX + negative : UINT64_MAX;
    if (overflowed || value > limit) {
        errno = ERANGE;
        return limit;
    }
    return negative ? -value : value;
}

/* glibc's headers give these other names in C23. */
#define DEFINE_STRTO(type, name, is_signed)                                                                            \
    static type parse_##name(const char *restrict string, char **restrict end, int base)                               \
    {                                                                                                                  \
        return (type)parse_integer(string, end, (unsigned)base, is_signed);                                            \
    }                                                                                                                  \
    [[gnu::alias("parse_" #name)]] typeof(parse_##name) plain_##name __asm__(#name);                                   \
    [[gnu::alias("parse_" #name)]] typeof(parse_##name) c23_##name __asm__("__isoc23_" #name)

DEFINE_STRTO(long, strtol, true);
DEFINE_STRTO(long long, strtoll, true);
DEFINE_STRTO(unsigned long, strtoul, false);
DEFINE_STRTO(unsigned long long, strtoull, false);

long atol(const char *string)
{
    return parse_strtol(string, nullptr, 10);
}

int atoi(const char *string)
{
    return (int)parse_strtol(string, nullptr, 10);
}

static uint64_t random_state = 1;

void srand(unsigned seed)
{
    random_state = seed;
}

int rand(void)
{
    return (int)(ADVANCE_RANDOM(random_state) >> 33);
}

void qsort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    sort_array(array, count, size, compare);
}

char *optarg;
int optind = 1, opterr = 1, optopt;

/* As in POSIX, options end at the first operand. */
int getopt(int count, char *const *arguments, const char *options)
{
    static char *remaining = "";
    if (!*remaining) {
        if (optind >= count || arguments[optind][0] != '-' || !arguments[optind][1])
            return -1;
        if (strcmp(arguments[optind++], "--") == 0)
            return -1;
        remaining = arguments[optind - 1] + 1;
    }
    optopt = (unsigned char)*remaining++;
    const char *option_spec = optopt == ':' ? nullptr : strchr(options, optopt);
    if (option_spec && option_spec[1] != ':')
        return optopt;
    if (option_spec && (*remaining || optind < count)) {
        optarg = *remaining ? remaining : arguments[optind++];
        remaining = "";
        return optopt;
    }
    if (opterr && *options != ':')
        printf("%s: the option -%c %s\n", arguments[0], optopt, option_spec ? "needs a value" : "is unknown");
    return option_spec && *options == ':' ? ':' : '?';
}
