/* CSV: one row per record, one column per field key. Rows are spooled because the header is known only at the end. */
#include <stdlib.h>

#include "tools/pmuboot/os/memory.h"
#include "tools/pmuboot/os/print_error.h"
#include "tools/pmuboot/os/spool.h"
#include "tools/pmuboot/report/escape.h"
#include "tools/pmuboot/report/writer.h"

enum { CSV_COLUMNS_MAX = 1000 };
enum { TYPE_COLUMN, BOOT_COLUMN, PMU_COLUMN, FIXED_COLUMN_COUNT };

struct csv_writer_state {
    FILE *rows;
    size_t column_count;
    char *keys[CSV_COLUMNS_MAX];
    size_t next_column[CSV_COLUMNS_MAX]; /* Predicts the column of the next field, from the previous row. */
    char rows_buffer[SPOOL_BUFFER_SIZE];
};

/* Precedes each row in the spool file. */
struct csv_row_header {
    uint32_t column_count, length;
};

static size_t find_or_add_column(struct csv_writer_state *csv, const char *key)
{
    for (size_t column = FIXED_COLUMN_COUNT; column < csv->column_count; column++)
        if (record_is_same_name(csv->keys[column], key))
            return column;
    if (csv->column_count == CSV_COLUMNS_MAX)
        exit_with_error("the log has more than %d different fields, too many for CSV: use --format json",
                        CSV_COLUMNS_MAX);
    csv->keys[csv->column_count] = xstrdup(key);
    return csv->column_count++;
}

static void open_csv(void *state, FILE *)
{
    static const char *const first_keys[] = { "type", "boot", "pmu", "kernel", "event", "value" };
    struct csv_writer_state *csv = state;
    csv->rows = spool_open();
    (void)setvbuf(csv->rows, csv->rows_buffer, _IOFBF, SPOOL_BUFFER_SIZE);
    for (; csv->column_count < ARRAY_LENGTH(first_keys); csv->column_count++)
        csv->keys[csv->column_count] = xstrdup(first_keys[csv->column_count]);
}

static void write_csv(void *state, FILE *, const struct boot_origin *origin, const struct record *record)
{
    struct csv_writer_state *csv = state;
    const struct record_field *cells[CSV_COLUMNS_MAX];
    size_t cell_count = MIN(csv->column_count + record->field_count, CSV_COLUMNS_MAX);
    memset(cells, 0, cell_count * sizeof *cells);
    size_t column = TYPE_COLUMN;
    for (const struct record_field *field = record->fields; field < record->fields + record->field_count; field++) {
        if (record_is_same_name(field->key, "pmu") && strcmp(field->value, origin->pmu) == 0)
            continue;
        size_t *predicted_column = &csv->next_column[column];
        if (*predicted_column < FIXED_COLUMN_COUNT || !record_is_same_name(csv->keys[*predicted_column], field->key))
            *predicted_column = find_or_add_column(csv, field->key);
        column = *predicted_column;
        cells[column] = field;
    }
    char line[ESCAPED_RECORD_SIZE + CSV_COLUMNS_MAX];
    char *out = append_unescaped(escape_csv(line, record->type), ",");
    if (origin->boot_number) /* Without the prefix, a spreadsheet parses 12e345 as a number. */
        out = append_unescaped(append_unescaped(out, "0x"), origin->boot_id);
    out = escape_csv(append_unescaped(out, ","), origin->pmu);
    for (column = FIXED_COLUMN_COUNT; column < MIN(csv->column_count, cell_count); column++) {
        *out++ = ',';
        const struct record_field *cell = cells[column];
        if (cell)
            out = cell->kind == RECORD_STRING ? escape_csv(out, cell->value) : append_unescaped(out, cell->value);
    }
    struct csv_row_header header = { (uint32_t)csv->column_count, (uint32_t)(out - line) };
    (void)fwrite_unlocked(&header, sizeof header, 1, csv->rows);
    write_span(csv->rows, line, out);
}

static void close_csv(void *state, FILE *output, int)
{
    struct csv_writer_state *csv = state;
    char line[ESCAPED_RECORD_SIZE + CSV_COLUMNS_MAX];
    spool_rewind(csv->rows);
    for (size_t column = 0; column < csv->column_count; column++) {
        char *out = escape_csv(line, csv->keys[column]);
        for (size_t fixed = 0; column >= FIXED_COLUMN_COUNT && fixed < FIXED_COLUMN_COUNT; fixed++)
            out = append_unescaped(out, strcmp(csv->keys[fixed], csv->keys[column]) == 0 ? "_" : "");
        write_span(output, line, append_unescaped(out, column + 1 < csv->column_count ? "," : "\n"));
    }
    struct csv_row_header header;
    while (fread(&header, sizeof header, 1, csv->rows) && fread(line, header.length, 1, csv->rows)) {
        size_t missing_count = csv->column_count - header.column_count;
        memset(line + header.length, ',', missing_count);
        write_span(output, line, append_unescaped(line + header.length + missing_count, "\n"));
    }
    for (size_t column = 0; column < csv->column_count; column++)
        free(csv->keys[column]);
    (void)fclose(csv->rows);
}

const struct report_writer csv_writer = { sizeof(struct csv_writer_state), open_csv, write_csv, close_csv };
