/* Writes the tables as initialisers for pmu/events/table.c, and the page that lists the CPUs. */
#include <err.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "pmu/events/evtsel.h"
#include "tools/eventgen/eventgen.h"

enum { ROWS_PER_LINE = 8 };

/* Deduplicated output lines, referred to by index. */
struct eventgen_string_pool {
    json_t *indices;
    FILE *file;
};

struct eventgen_output {
    struct eventgen_string_pool names, encodings;
    FILE *offsets, *rows, *tables;
    size_t name_bytes;
    unsigned row_count;
};

static FILE *create_output_file(const char *path)
{
    FILE *file = fopen(path, "w");
    if (!file)
        err(1, "%s", path);
    return file;
}

static FILE *create_include_file(const char *directory, const char *name, const char *origin)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s.inc", directory, name);
    FILE *file = create_output_file(path);
    fprintf(file, "/* Written by `make event-tables` from tools/perf/pmu-events/arch/x86 of %s. */\n", origin);
    return file;
}

static void close_output_file(FILE *file)
{
    if (ferror(file) || fclose(file))
        err(1, "cannot write the output");
}

static unsigned intern_line(struct eventgen_string_pool *pool, const char *line)
{
    if (!json_object_get(pool->indices, line)) {
        size_t index = json_object_size(pool->indices);
        if (index > UINT16_MAX || json_object_set_new(pool->indices, line, json_integer((json_int_t)index)))
            errx(1, "more names or encodings than struct event_table_row can refer to");
        fprintf(pool->file, "%s\n", line);
    }
    return (unsigned)json_integer_value(json_object_get(pool->indices, line));
}

static unsigned add_name(struct eventgen_output *output, const char *name)
{
    char line[2 * EVENT_NAME_SIZE];
    if (snprintf(line, sizeof line, "\"%s\\0\"", name) >= (int)sizeof line)
        errx(1, "%s is too long", name);
    size_t known = json_object_size(output->names.indices);
    unsigned index = intern_line(&output->names, line);
    if (index == known) {
        fprintf(output->offsets, "%zu,%s", output->name_bytes, (known + 1) % ROWS_PER_LINE ? "" : "\n");
        output->name_bytes += strlen(name) + 1;
    }
    return index;
}

static unsigned add_encoding(struct eventgen_output *output, const struct eventgen_event *event)
{
    const struct event_encoding *encoding = &event->encoding;
    char line[200];
    (void)snprintf(line, sizeof line, "{%#" PRIx64 ",%#" PRIx64 ",{%#x,%u,%#x},%#x,%#x,%#x,%u,%u},", encoding->config,
                   encoding->extra_value, encoding->extra_reg.msr, encoding->extra_reg.msr_count,
                   encoding->extra_reg.config_step, encoding->general_mask, encoding->general_mask_no_smt,
                   encoding->fixed_mask, encoding->flags, add_name(output, event->errata));
    return intern_line(&output->encodings, line);
}

static const char *find_config_errata(const struct eventgen_table *table, uint64_t config)
{
    for (unsigned i = 0; i < table->header.row_count; i++)
        if (table->events[i].encoding.config == config)
            return table->events[i].errata;
    return "";
}

static void write_table(struct eventgen_output *output, const struct eventgen_table *table)
{
    const struct event_table *header = &table->header;
    fprintf(output->tables, "{\"%s\",%#x,%u,%u,%u,{", header->name, header->core_type, header->native_model,
            output->row_count, header->row_count);
    for (size_t i = 0; i < ARRAY_LENGTH(architectural_configs); i++)
        fprintf(output->tables, "%u,", add_name(output, find_config_errata(table, architectural_configs[i])));
    fprintf(output->tables, "}},\n");

    fprintf(output->rows, "/* %s */", header->name);
    for (unsigned i = 0; i < header->row_count; i++) {
        unsigned name = add_name(output, table->events[i].name);
        fprintf(output->rows, "%s{%u,%u},", i % ROWS_PER_LINE ? "" : "\n", name,
                add_encoding(output, &table->events[i]));
    }
    fprintf(output->rows, "\n");
    output->row_count += header->row_count;
}

void write_tables(const struct eventgen_database *database, const char *directory, const char *origin)
{
    struct eventgen_output output = {
        .names = { json_object(), create_include_file(directory, "names", origin) },
        .encodings = { json_object(), create_include_file(directory, "encodings", origin) },
        .offsets = create_include_file(directory, "name_offsets", origin),
        .rows = create_include_file(directory, "rows", origin),
        .tables = create_include_file(directory, "tables", origin),
    };
    add_name(&output, "");
    for (size_t i = 0; i < database->table_count; i++)
        write_table(&output, &database->tables[i]);
    fprintf(output.offsets, "\n");

    FILE *models = create_include_file(directory, "models", origin);
    for (const struct cpu_model_range *range = database->ranges; range < database->ranges + database->range_count;
         range++)
        fprintf(models, "{%u,%#x,%#x,%#x,%u,%u},\n", range->vendor, range->family, range->first, range->last,
                range->first_table, range->table_count);
    FILE *files[] = { output.names.file, output.encodings.file, output.offsets, output.rows, output.tables, models };
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++)
        close_output_file(files[i]);
}

static void write_models(FILE *page, const struct eventgen_database *database, size_t table)
{
    static const char *const vendors[] = { [VENDOR_INTEL] = "Intel", [VENDOR_AMD] = "AMD", [VENDOR_HYGON] = "Hygon" };
    const struct cpu_model_range *previous = nullptr;
    for (const struct cpu_model_range *range = database->ranges; range < database->ranges + database->range_count;
         range++) {
        if (table < range->first_table || table >= (size_t)range->first_table + range->table_count)
            continue;
        if (previous && previous->vendor == range->vendor && previous->family == range->family)
            fprintf(page, ", ");
        else
            fprintf(page, "%s%s %Xh: ", previous ? "; " : "", vendors[range->vendor], range->family);
        fprintf(page, "%02X", range->first / STEPPING_COUNT);
        if (range->last / STEPPING_COUNT != range->first / STEPPING_COUNT)
            fprintf(page, "-%02X", range->last / STEPPING_COUNT);
        else if (range->last - range->first + 1 != STEPPING_COUNT)
            fprintf(page, " (steppings %X-%X)", range->first % STEPPING_COUNT, range->last % STEPPING_COUNT);
        previous = range;
    }
}

static void write_page_row(FILE *page, const struct eventgen_database *database, size_t index)
{
    const struct eventgen_table *table = &database->tables[index];
    unsigned with_extra = 0;
    unsigned pebs_only = 0;
    unsigned with_errata = 0;
    for (const struct eventgen_event *event = table->events; event < table->events + table->header.row_count; event++) {
        with_extra += event->encoding.extra_reg.msr != 0;
        pebs_only += (event->encoding.flags & EVENT_PEBS_ONLY) != 0;
        with_errata += *event->errata != '\0';
    }
    fprintf(page, "| `%s` | ", table->header.name);
    write_models(page, database, index);
    fprintf(page, " | %u | %u | %u | %u |\n", table->header.row_count, with_extra, pebs_only, with_errata);
}

void write_cpu_page(const struct eventgen_database *database, const char *path, const char *origin)
{
    unsigned events = 0;
    for (size_t i = 0; i < database->table_count; i++)
        events += database->tables[i].header.row_count;
    FILE *page = create_output_file(path);
    fprintf(page,
            "# CPUs with event tables\n\n"
            "<!-- Written by `make event-tables`. -->\n\n"
            "pmuboot knows %u events in %zu tables, from the files that Intel and AMD contribute to perf in %s. "
            "A hybrid CPU has a table for each type of core: `cpu_core` for P-cores, `cpu_atom` for E-cores, and "
            "`cpu_lowpower` for the Crestmont cores of Arrow Lake-H. Any other CPU still has the generic and raw "
            "events of [events.md](events.md).\n\n"
            "| Table | Family: models, in hexadecimal | Events | With an extra MSR | PEBS only | With errata |\n"
            "|---|---|--:|--:|--:|--:|\n",
            events, database->table_count, origin);
    for (size_t i = 0; i < database->table_count; i++)
        write_page_row(page, database, i);
    close_output_file(page);
}
