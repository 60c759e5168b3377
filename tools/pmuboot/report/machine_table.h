/* The results of several machines as a table of strings, with one column per boot. */
#pragma once

#include "tools/pmuboot/report/log_reader.h"
#include "tools/pmuboot/report/result_grid.h"

enum {
    MACHINE_COLUMNS_MAX = 1000,
    MACHINE_TABLE_KEY_COLUMNS = 3, /* Kernel, event and unit come before the machines. */
    MACHINE_TABLE_HEADER_ROWS = 5,
    MACHINE_TABLE_CELL_SIZE = 2 * RECORD_STRING_MAX,
};

#define MACHINE_TABLE_FOOTNOTE                                                                                         \
    "* unstable, unverified, drifting or under an erratum: the machine's own report says which"

/* Zero-initialize before use. */
struct machine_table {
    struct result_grid grid;
    size_t machine_count;
    struct machine_column *machines;
};

/* Returns false if the record exceeds MACHINE_COLUMNS_MAX or GRID_VALUES_MAX. */
[[nodiscard]] bool machine_table_add_record(struct machine_table *table, const struct boot_origin *origin,
                                            const struct record *record);

/* Call grid_build_rows first. `row` and `column` include the header rows and the key columns. */
void machine_table_format_cell(const struct machine_table *table, size_t row, size_t column,
                               char buffer[MACHINE_TABLE_CELL_SIZE]);
void machine_table_free(struct machine_table *table);
