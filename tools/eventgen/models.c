/* mapfile.csv: regular expressions over VENDOR-FAMILY-MODEL[-STEPPING], which become ranges of models. */
#include <err.h>
#include <limits.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/text/string_utils.h"
#include "tools/eventgen/eventgen.h"

enum { VENDOR_COUNT = VENDOR_HYGON + 1, FAMILY_COUNT = 64, MODEL_STEPPING_COUNT = 256 * STEPPING_COUNT };

struct eventgen_table_range {
    uint8_t first, count; /* A count of 0: no line has matched. */
};

static struct eventgen_table_range tables_by_model[VENDOR_COUNT][FAMILY_COUNT][MODEL_STEPPING_COUNT];

static struct eventgen_table_range find_table_range(const struct eventgen_database *database, const char *directory)
{
    struct eventgen_table_range range = {};
    for (size_t i = database->table_count; i--;) {
        const char *name = database->tables[i].header.name;
        if (strcspn(name, "/") == strlen(directory) && string_has_prefix(name, directory))
            range = (struct eventgen_table_range){ (uint8_t)i, (uint8_t)(range.count + 1) };
    }
    return range;
}

/* In mapfile.csv the first match wins. */
static void parse_mapfile_line(struct eventgen_database *database, const char *root, const char *line, bool is_override)
{
    char vendor_id[16];
    char models[200];
    char directory[TABLE_NAME_SIZE];
    char family_string[3];
    if (sscanf(line, "%15[^-]-%2[0-9]-%199[^,],%*[^,],%31[^,],", vendor_id, family_string, models, directory) != 4)
        errx(1, "mapfile.csv: cannot read %s", line);
    int vendor = VENDOR_INTEL + string_find_token(CPU_VENDOR_IDS, vendor_id);
    unsigned long family = strtoul(family_string, nullptr, 10);
    char anchored[sizeof models + 32];
    (void)snprintf(anchored, sizeof anchored, "^(%s)(-[0-9A-F])?$", models);
    regex_t pattern;
    if (vendor < VENDOR_INTEL || family >= FAMILY_COUNT || regcomp(&pattern, anchored, REG_EXTENDED | REG_NOSUB))
        errx(1, "mapfile.csv: unknown vendor, family or pattern in %s", line);

    if (!find_table_range(database, directory).count && !is_override)
        read_event_tables(database, root, directory, vendor != VENDOR_INTEL);
    struct eventgen_table_range range = find_table_range(database, directory);
    for (unsigned model_stepping = 0; model_stepping < MODEL_STEPPING_COUNT; model_stepping++) {
        char id[8];
        (void)snprintf(id, sizeof id, "%X-%X", model_stepping / STEPPING_COUNT, model_stepping % STEPPING_COUNT);
        bool is_assignable = is_override ? range.count : !tables_by_model[vendor][family][model_stepping].count;
        if (is_assignable && regexec(&pattern, id, 0, nullptr, 0) == 0)
            tables_by_model[vendor][family][model_stepping] = range;
    }
    regfree(&pattern);
}

static void parse_mapfile_lines(struct eventgen_database *database, const char *root, FILE *file, bool is_override)
{
    char line[400];
    while (fgets(line, sizeof line, file))
        if (strchr(line, ',') && line[0] != '#' && !string_has_prefix(line, "Family-model"))
            parse_mapfile_line(database, root, line, is_override);
    (void)fclose(file);
}

static void add_ranges(struct eventgen_database *database, unsigned vendor, unsigned family)
{
    const struct eventgen_table_range *table_ranges = tables_by_model[vendor][family];
    for (unsigned first = 0, last = 0; first < MODEL_STEPPING_COUNT; first = ++last) {
        while (last + 1 < MODEL_STEPPING_COUNT &&
               memcmp(&table_ranges[last + 1], &table_ranges[first], sizeof *table_ranges) == 0)
            last++;
        if (!table_ranges[first].count)
            continue;
        if (database->range_count == RANGES_MAX)
            errx(1, "more than %d ranges of models", RANGES_MAX);
        database->ranges[database->range_count++] = (struct cpu_model_range){
            (uint8_t)vendor, (uint8_t)family,           (uint16_t)first,
            (uint16_t)last,  table_ranges[first].first, table_ranges[first].count,
        };
    }
}

void read_mapfile(struct eventgen_database *database, const char *root)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/mapfile.csv", root);
    FILE *map = fopen(path, "r");
    FILE *overrides = fmemopen((void *)mapfile_overrides, strlen(mapfile_overrides), "r");
    if (!map || !overrides)
        err(1, "%s", path);
    parse_mapfile_lines(database, root, map, false);
    parse_mapfile_lines(database, root, overrides, true);
    for (unsigned vendor = 0; vendor < VENDOR_COUNT; vendor++)
        for (unsigned family = 0; family < FAMILY_COUNT; family++)
            add_ranges(database, vendor, family);
}
