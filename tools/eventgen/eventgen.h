/* Converts Linux's tools/perf/pmu-events/arch/x86 to pmu/events/generated/ and docs/cpus.md. Any unrecognized input
 * is a fatal error, so that a newer tree cannot silently produce a wrong table. */
#pragma once

#include <jansson.h>

#include "pmu/events/table_format.h"

enum { TABLES_MAX = 255, TABLE_ROWS_MAX = 4096, RANGES_MAX = 1024 };

struct eventgen_event {
    const char *name, *errata; /* `errata` is empty if there are none. */
    struct event_encoding encoding;
};

struct eventgen_table {
    struct event_table header;
    struct eventgen_event *events;
};

struct eventgen_database {
    size_t table_count, range_count;
    struct eventgen_table tables[TABLES_MAX];
    struct cpu_model_range ranges[RANGES_MAX];
};

/* Reads mapfile.csv, and the tables that it names. */
void read_mapfile(struct eventgen_database *database, const char *root);

/* Adds the tables of one directory, one for each core type. */
void read_event_tables(struct eventgen_database *database, const char *root, const char *directory, bool is_amd);

struct eventgen_event read_json_event(const json_t *object, const char *directory, bool is_amd);

/* Corrects omissions and errors in Linux's files. */
void apply_event_overrides(struct eventgen_event *event, const char *directory);

/* Lines in the format of mapfile.csv, which override it. */
extern const char mapfile_overrides[];

void write_tables(const struct eventgen_database *database, const char *directory, const char *origin);
void write_cpu_page(const struct eventgen_database *database, const char *path, const char *origin);
