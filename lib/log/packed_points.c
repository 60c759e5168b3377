#include "lib/log/packed_points.h"

#include "lib/text/number.h"
#include "lib/text/string_utils.h"

/* A point's fields, in order. */
static const struct point_field {
    const char *key;
    int list_index; /* -1 if the field is constant in a series. */
} point_fields[] = { { "study", -1 },     { "series", -1 }, { "x", 0 },       { "x_unit", -1 },  { "value", 1 },
                     { "unit", -1 },      { "ns", 2 },      { "per_ns", 3 },  { "event", -1 },   { "cpu", -1 },
                     { "core_type", -1 }, { "node", -1 },   { "remote", -1 }, { "disturbed", 4 } };

/* Keeps the field's kind. The value is copied. */
static void copy_field(struct record *destination, const struct record *source, const char *key)
{
    for (const struct record_field *field = source->fields; field < source->fields + source->field_count; field++) {
        if (record_is_same_name(field->key, key)) {
            if (field->kind == RECORD_BOOLEAN)
                record_add_boolean(destination, key, *field->value == 't');
            else
                (field->kind == RECORD_NUMBER ? record_add_number : record_add_string)(destination, key, field->value);
            return;
        }
    }
}

void point_packer_add(struct point_packer *packer, const struct record *point)
{
    for (const struct point_field *field = point_fields; field < point_fields + ARRAY_LENGTH(point_fields); field++)
        if (field->list_index >= 0)
            string_append_format(packer->lists[field->list_index], sizeof packer->lists[0], "%s%s",
                                 packer->count ? "," : "", record_get_or_default(point, field->key, ""));
    packer->count++;
}

void point_packer_finish(struct point_packer *packer, const struct record *last_point, struct record *points)
{
    init_record(points, "points");
    for (const struct point_field *field = point_fields; field < point_fields + ARRAY_LENGTH(point_fields); field++) {
        if (field->list_index < 0)
            copy_field(points, last_point, field->key);
        else if (strlen(packer->lists[field->list_index]) >= packer->count) /* It has more than commas. */
            record_add_string(points, field->key, packer->lists[field->list_index]);
    }
    memset(packer, 0, sizeof *packer);
}

static bool add_list_item(struct record *point, const char *key, const char *list, size_t index)
{
    for (; index; index--) {
        list += strcspn(list, ",");
        if (!*list++)
            return false;
    }
    double value;
    if (string_skip_prefix(&list, "true"))
        record_add_boolean(point, key, true);
    else if (number_scan_real(&list, &value))
        record_add_real(point, key, value);
    return !*list || *list == ',';
}

bool unpack_point(const struct record *points, size_t index, struct record *point)
{
    init_record(point, "point");
    for (const struct point_field *field = point_fields; field < point_fields + ARRAY_LENGTH(point_fields); field++) {
        const char *value = record_get_value(points, field->key);
        if (field->list_index < 0)
            copy_field(point, points, field->key);
        else if (value && !add_list_item(point, field->key, value, index))
            return false;
    }
    return record_get_value(point, "x");
}
