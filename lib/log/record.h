/* One record of the log in memory: a type and named fields. lib/log/record_line.h turns it to and from a line. */
#pragma once

#include <string.h>

#include "lib/math/base.h"

enum {
    RECORD_FIELDS_MAX = 64,
    RECORD_STORAGE_SIZE = 3072, /* For the values, and in a decoded record for the keys too. */
    RECORD_STRING_MAX = 600,    /* A longer string is truncated, and ends in "...". */
};

enum record_kind { RECORD_STRING, RECORD_NUMBER, RECORD_BOOLEAN };

struct record_field {
    const char *key;   /* Lower-case letters, digits and underscores. */
    const char *value; /* A number is in JSON's syntax, a boolean is "true" or "false". */
    enum record_kind kind;
};

/* Fields point into `storage`, so a record cannot be copied by assignment. */
struct record {
    const char *type;
    size_t field_count;
    struct record_field fields[RECORD_FIELDS_MAX];
    size_t storage_used;
    uint32_t checksum; /* Of the line that it was decoded from. */
    char storage[RECORD_STORAGE_SIZE];
};

/* The type and the keys are not copied. Each key is added once. */
void init_record(struct record *record, const char *type);
void record_add_string(struct record *record, const char *key, const char *string); /* nullptr adds nothing. */
PRINTF_LIKE(3) void record_add_formatted(struct record *record, const char *key, const char *format, ...);
void record_add_count(struct record *record, const char *key, uint64_t count);
void record_add_real(struct record *record, const char *key, double value); /* A non-finite value adds nothing. */
void record_add_number(struct record *record, const char *key, const char *digits); /* Of another record, or nullptr. */
void record_add_hex(struct record *record, const char *key, uint64_t value);        /* As text, such as "0x1a6". */
void record_add_boolean(struct record *record, const char *key, bool value);

/* Compares types or keys, which usually differ in their first two characters. */
static inline bool record_is_same_name(const char *a, const char *b)
{
    return *a == *b && (!*a || (a[1] == b[1] && (!a[1] || strcmp(a + 2, b + 2) == 0)));
}

static inline bool record_has_type(const struct record *record, const char *type)
{
    return record_is_same_name(record->type, type);
}

/* The value of a field of any kind, or nullptr. */
const char *record_get_value(const struct record *record, const char *key);
const char *record_get_or_default(const struct record *record, const char *key, const char *default_value);
[[nodiscard]] bool record_get_real(const struct record *record, const char *key, double *value);
