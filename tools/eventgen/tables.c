/* Converts a directory of JSON files to one table for each core type. */
#include <err.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "lib/text/string_utils.h"
#include "tools/eventgen/eventgen.h"

enum { NATIVE_MODEL_CRESTMONT = 2 };

/* A core uses the first table that matches, so more specific units come first. */
static const struct eventgen_pmu_unit {
    const char *name;
    enum core_type core_type;
    unsigned native_model;
} units[] = {
    { "cpu", CORE_TYPE_UNSPECIFIED, 0 },
    { "cpu_core", CORE_TYPE_CORE, 0 },
    { "cpu_lowpower", CORE_TYPE_ATOM, NATIVE_MODEL_CRESTMONT },
    { "cpu_atom", CORE_TYPE_ATOM, 0 },
};

static json_t *read_json_directory(const char *root, const char *directory)
{
    char pattern[PATH_MAX];
    (void)snprintf(pattern, sizeof pattern, "%s/%s/*.json", root, directory);
    glob_t files;
    if (glob(pattern, 0, nullptr, &files))
        errx(1, "no file matches %s", pattern);
    json_t *objects = json_array();
    for (size_t i = 0; i < files.gl_pathc; i++) {
        json_error_t error;
        json_t *file = json_load_file(files.gl_pathv[i], 0, &error);
        if (!file)
            errx(1, "%s:%d: %s", files.gl_pathv[i], error.line, error.text);
        if (json_is_array(file))
            json_array_extend(objects, file);
        json_decref(file);
    }
    globfree(&files);
    return objects;
}

/* nullptr for a metric, and for an event of the uncore. */
static const struct eventgen_pmu_unit *find_unit(const json_t *object)
{
    const char *name = json_string_value(json_object_get(object, "Unit"));
    if (!json_object_get(object, "EventName"))
        return nullptr;
    if (!name || strcmp(name, "L3PMC") == 0)
        return units;
    for (size_t i = 0; i < ARRAY_LENGTH(units); i++)
        if (strcmp(name, units[i].name) == 0)
            return &units[i];
    if (string_has_prefix(name, "cpu_"))
        errx(1, "%s is an unknown type of core", name);
    return nullptr;
}

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(((const struct eventgen_event *)a)->name, ((const struct eventgen_event *)b)->name);
}

static void add_table(struct eventgen_database *database, const json_t *objects, const char *directory,
                      const struct eventgen_pmu_unit *unit, bool is_amd)
{
    struct eventgen_table table = {
        .header = { .core_type = unit->core_type, .native_model = unit->native_model },
        .events = calloc(json_array_size(objects), sizeof *table.events),
    };
    if (!table.events)
        err(1, "%s", directory);
    unsigned count = 0;
    for (size_t i = 0; i < json_array_size(objects); i++)
        if (find_unit(json_array_get(objects, i)) == unit)
            table.events[count++] = read_json_event(json_array_get(objects, i), directory, is_amd);
    if (!count) {
        free(table.events);
        return;
    }
    qsort(table.events, count, sizeof *table.events, compare_names);
    for (size_t i = 1; i < count; i++)
        if (compare_names(&table.events[i - 1], &table.events[i]) == 0)
            errx(1, "%s has %s twice", directory, table.events[i].name);
    table.header.row_count = count;
    int length = snprintf(table.header.name, TABLE_NAME_SIZE, unit == units ? "%s" : "%s/%s", directory, unit->name);
    if (length >= TABLE_NAME_SIZE || count > TABLE_ROWS_MAX || database->table_count == TABLES_MAX)
        errx(1, "%s exceeds TABLE_NAME_SIZE, TABLE_ROWS_MAX or TABLES_MAX", directory);
    database->tables[database->table_count++] = table;
}

void read_event_tables(struct eventgen_database *database, const char *root, const char *directory, bool is_amd)
{
    const json_t *objects = read_json_directory(root, directory); /* Not freed: the events point into it. */
    for (size_t i = 0; i < ARRAY_LENGTH(units); i++)
        add_table(database, objects, directory, &units[i], is_amd);
}
