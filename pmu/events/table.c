#include "pmu/events/table.h"

#include "lib/text/string_utils.h"

static const char names[] =
#include "pmu/events/generated/names.inc"
    ;

static const uint32_t name_offsets[] = {
#include "pmu/events/generated/name_offsets.inc"
};

static const struct event_encoding encodings[] = {
#include "pmu/events/generated/encodings.inc"
};

static const struct event_table_row rows[] = {
#include "pmu/events/generated/rows.inc"
};

static const struct event_table tables[] = {
#include "pmu/events/generated/tables.inc"
};

static const struct cpu_model_range models[] = {
#include "pmu/events/generated/models.inc"
};

static bool table_matches_core(const struct event_table *table, const struct cpu_identity *cpu)
{
    /* A model sold without E-cores may report no core type. */
    enum core_type type = cpu->core_type == CORE_TYPE_UNSPECIFIED && !cpu->hybrid ? CORE_TYPE_CORE : cpu->core_type;
    return (table->core_type == CORE_TYPE_UNSPECIFIED || table->core_type == type) &&
           (!table->native_model || table->native_model == cpu->native_model);
}

const struct event_table *event_table_find_for_cpu(const struct cpu_identity *cpu)
{
    unsigned model_stepping = STEPPING_COUNT * cpu->model + cpu->stepping;
    for (const struct cpu_model_range *range = models; range < models + ARRAY_LENGTH(models); range++) {
        if (model_stepping > range->last || model_stepping < range->first || range->family != cpu->family ||
            range->vendor != cpu->vendor)
            continue;
        for (unsigned i = range->first_table; i < range->first_table + range->table_count; i++)
            if (table_matches_core(&tables[i], cpu))
                return &tables[i];
    }
    return nullptr;
}

const struct event_table *get_event_table(size_t index)
{
    return index < ARRAY_LENGTH(tables) ? &tables[index] : nullptr;
}

struct table_event event_table_get_event(const struct event_table *table, size_t index)
{
    struct event_table_row row = rows[table->first_row + index];
    return (struct table_event){ names + name_offsets[row.name], &encodings[row.encoding] };
}

static int compare_names(const char *a, const char *b)
{
    while (*a && (*a == *b || lowercase_char(*a) == lowercase_char(*b)))
        a++, b++;
    return (uint8_t)lowercase_char(*a) - (uint8_t)lowercase_char(*b);
}

const struct event_encoding *event_table_find_encoding(const struct event_table *table, const char *name)
{
    for (size_t low = 0, high = event_table_get_size(table); low < high;) {
        size_t middle = (low + high) / 2;
        struct table_event event = event_table_get_event(table, middle);
        int order = compare_names(event.name, name);
        if (!order)
            return event.encoding;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return nullptr;
}

const char *event_table_get_errata(unsigned index)
{
    return index ? names + name_offsets[index] : nullptr;
}
