#include "lib/log/record.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lib/text/number.h"

/* Strings may use only half of the storage, so that later numbers are never dropped. */
enum { STRING_STORAGE_SIZE = RECORD_STORAGE_SIZE / 2 };

void init_record(struct record *record, const char *type)
{
    record->type = type;
    record->field_count = 0;
    record->storage_used = strlen(type) + 1;
}

static char *add_field(struct record *record, const char *key, enum record_kind kind, const char *value, size_t length)
{
    size_t size = strlen(key) + 1 + length + 1; /* A decoder has to store the key too. */
    if (record->field_count == RECORD_FIELDS_MAX || record->storage_used + size > RECORD_STORAGE_SIZE)
        return nullptr;
    char *copy = memcpy(record->storage + record->storage_used, value, length);
    copy[length] = '\0';
    record->storage_used += size;
    record->fields[record->field_count++] = (struct record_field){ .key = key, .value = copy, .kind = kind };
    return copy;
}

void record_add_string(struct record *record, const char *key, const char *string)
{
    enum { TRUNCATED_LENGTH_MIN = 24, ELLIPSIS_LENGTH = 3 };
    if (!string)
        return;
    size_t capacity = record->storage_used + TRUNCATED_LENGTH_MIN < STRING_STORAGE_SIZE
                          ? STRING_STORAGE_SIZE - record->storage_used
                          : TRUNCATED_LENGTH_MIN;
    size_t length = strnlen(string, MIN(capacity, RECORD_STRING_MAX));
    char *copy = add_field(record, key, RECORD_STRING, string, length);
    if (copy && string[length])
        memset(copy + length - ELLIPSIS_LENGTH, '.', ELLIPSIS_LENGTH);
}

void record_add_formatted(struct record *record, const char *key, const char *format, ...)
{
    char string[RECORD_STRING_MAX + 2];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(string, sizeof string, format, arguments);
    va_end(arguments);
    record_add_string(record, key, string);
}

void record_add_count(struct record *record, const char *key, uint64_t count)
{
    char string[NUMBER_STRING_SIZE];
    int length = snprintf(string, sizeof string, "%llu", (unsigned long long)count);
    add_field(record, key, RECORD_NUMBER, string, (size_t)length);
}

void record_add_real(struct record *record, const char *key, double value)
{
    char string[NUMBER_STRING_SIZE];
    if (number_format_real(string, value))
        add_field(record, key, RECORD_NUMBER, string, strlen(string));
}

void record_add_number(struct record *record, const char *key, const char *digits)
{
    if (digits)
        add_field(record, key, RECORD_NUMBER, digits, strlen(digits));
}

void record_add_hex(struct record *record, const char *key, uint64_t value)
{
    record_add_formatted(record, key, "0x%llx", (unsigned long long)value);
}

void record_add_boolean(struct record *record, const char *key, bool value)
{
    const char *string = value ? "true" : "false";
    add_field(record, key, RECORD_BOOLEAN, string, strlen(string));
}

const char *record_get_value(const struct record *record, const char *key)
{
    for (size_t i = 0; i < record->field_count; i++)
        if (record_is_same_name(record->fields[i].key, key))
            return record->fields[i].value;
    return nullptr;
}

const char *record_get_or_default(const struct record *record, const char *key, const char *default_value)
{
    const char *value = record_get_value(record, key);
    return value ? value : default_value;
}

bool record_get_real(const struct record *record, const char *key, double *value)
{
    const char *string = record_get_value(record, key);
    return string && number_scan_real(&string, value) && !*string;
}
