#include "lib/log/shared_record.h"

#include "lib/text/number.h"
#include "lib/text/string_utils.h"

bool cpu_list_read_next(struct cpu_list_iterator *iterator)
{
    if (iterator->cpu + 1 < iterator->range_end) {
        iterator->cpu++;
        return true;
    }
    const char *cursor = iterator->cursor;
    uint64_t first, last;
    if ((iterator->range_end && !string_skip_prefix(&cursor, ",")) || !number_scan_digits(&cursor, 10, &first))
        return false;
    last = first;
    if ((string_skip_prefix(&cursor, "-") && !number_scan_digits(&cursor, 10, &last)) || first < iterator->range_end ||
        last < first || last >= SHARED_RECORD_CPU_LIMIT)
        return false;
    *iterator = (struct cpu_list_iterator){ .cursor = cursor, .cpu = first, .range_end = last + 1 };
    return true;
}

size_t record_count_cpus(const struct record *record)
{
    if (!record_has_type(record, "check") && !record_has_type(record, "verdict"))
        return 1;
    struct cpu_list_iterator iterator = { .cursor = record_get_or_default(record, "cpu_list", "") };
    size_t count = 0;
    while (cpu_list_read_next(&iterator))
        count++;
    return count && !*iterator.cursor ? count : 1;
}

void record_copy_for_cpu(struct record *copy, const struct record *shared, uint64_t cpu)
{
    init_record(copy, shared->type);
    for (const struct record_field *field = shared->fields; field < shared->fields + shared->field_count; field++) {
        if (record_is_same_name(field->key, "cpu"))
            record_add_count(copy, "cpu", cpu);
        else if (!record_is_same_name(field->key, "cpu_list"))
            copy->fields[copy->field_count++] = *field;
    }
}
