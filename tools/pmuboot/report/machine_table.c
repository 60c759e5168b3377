#include "tools/pmuboot/report/machine_table.h"

#include <stdlib.h>

#include "lib/log/shared_record.h"
#include "lib/text/string_utils.h"
#include "tools/pmuboot/os/memory.h"
#include "tools/pmuboot/report/test_outcome.h"

struct machine_column {
    struct boot_origin origin;
    unsigned long long passed_count, failed_count, error_count, gap_count;
};

bool machine_table_add_record(struct machine_table *table, const struct boot_origin *origin,
                              const struct record *record)
{
    if (!table->machine_count || table->machines[table->machine_count - 1].origin.boot_number != origin->boot_number) {
        if (table->machine_count == MACHINE_COLUMNS_MAX)
            return false;
        table->machines = grow_array(table->machines, table->machine_count, sizeof *table->machines);
        table->machines[table->machine_count++] = (struct machine_column){ .origin = *origin };
    }
    struct machine_column *machine = &table->machines[table->machine_count - 1];
    enum test_outcome outcome = get_test_outcome(record);
    machine->passed_count +=
        outcome == OUTCOME_PASSED && record_has_type(record, "check") ? record_count_cpus(record) : 0;
    machine->failed_count += outcome == OUTCOME_FAILED ? record_count_cpus(record) : 0;
    machine->error_count += record_has_type(record, "error");
    machine->gap_count += record_has_type(record, "gap");
    return grid_add_record(&table->grid, table->machine_count - 1, record);
}

#define APPEND_TO_CELL(...) string_append_format(buffer, MACHINE_TABLE_CELL_SIZE, __VA_ARGS__)

static void format_header_cell(const struct machine_column *machine, size_t row, char buffer[MACHINE_TABLE_CELL_SIZE])
{
    const struct boot_origin *origin = &machine->origin;
    const char *names[] = { origin->log_path ? origin->log_path : origin->boot_id, origin->cpu, origin->pmu };
    if (row < ARRAY_LENGTH(names))
        APPEND_TO_CELL("%s", names[row]);
    else if (row == ARRAY_LENGTH(names) && machine->failed_count)
        APPEND_TO_CELL("%llu FAILED", machine->failed_count);
    else if (row == ARRAY_LENGTH(names))
        APPEND_TO_CELL(machine->passed_count ? "%llu passed" : "none", machine->passed_count);
    else if (machine->error_count)
        APPEND_TO_CELL("%s%llu in error", machine->gap_count ? "INCOMPLETE, " : "", machine->error_count);
    else
        APPEND_TO_CELL("%s", machine->gap_count ? "INCOMPLETE" : "complete");
}

void machine_table_format_cell(const struct machine_table *table, size_t row, size_t column,
                               char buffer[MACHINE_TABLE_CELL_SIZE])
{
    static const char *const headings[MACHINE_TABLE_HEADER_ROWS] = { "log", "cpu", "pmu", "checks", "run" };
    *buffer = '\0';
    if (row < MACHINE_TABLE_HEADER_ROWS) {
        if (column >= MACHINE_TABLE_KEY_COLUMNS)
            format_header_cell(&table->machines[column - MACHINE_TABLE_KEY_COLUMNS], row, buffer);
        else if (column == 0)
            APPEND_TO_CELL("%s", headings[row]);
        return;
    }
    const struct grid_row *grid_row = table->grid.rows[row - MACHINE_TABLE_HEADER_ROWS];
    if (column >= MACHINE_TABLE_KEY_COLUMNS) {
        char number[DISPLAY_NUMBER_SIZE];
        const struct grid_cell *cell = grid_find_cell(grid_row, column - MACHINE_TABLE_KEY_COLUMNS);
        APPEND_TO_CELL("%s%s", cell && cell->flagged ? "*" : "",
                       cell ? display_format_number(number, cell->value, false) : "-");
    } else if (column == 0) {
        APPEND_TO_CELL(*grid_row->qualifier ? "%s (%s)" : "%s", grid_row->kernel, grid_row->qualifier);
    } else {
        APPEND_TO_CELL("%s", column == 1 ? grid_row->event : grid_row->unit);
        if (column != 1 && grid_row->operations > 1)
            APPEND_TO_CELL(" per %.0f instructions", grid_row->operations);
    }
}

void machine_table_free(struct machine_table *table)
{
    grid_free(&table->grid);
    free(table->machines);
}
