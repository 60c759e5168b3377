/* Text tables for a terminal: the records of one log, and the results of several logs side by side. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/log/display.h"
#include "lib/text/string_utils.h"
#include "tools/pmuboot/os/print_error.h"
#include "tools/pmuboot/os/spool.h"
#include "tools/pmuboot/report/escape.h"
#include "tools/pmuboot/report/machine_table.h"
#include "tools/pmuboot/report/test_outcome.h"
#include "tools/pmuboot/report/writer.h"

static void print_line(void *output, const char *line)
{
    (void)fputs_unlocked(line, output);
    (void)putc_unlocked('\n', output);
}

static void set_style(void *output, enum display_style style)
{
    (void)fputs_unlocked(display_get_escape_sequence(style), output);
}

/* The first of the variables that is not empty, or "". */
static const char *get_first_env(const char *const *names)
{
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value && *value)
            return value;
    }
    return "";
}

static void open_live_table(void *state, FILE *output)
{
    struct winsize window;
    bool has_width = ioctl(fileno(output), TIOCGWINSZ, &window) == 0 && window.ws_col;
    bool has_color = isatty(fileno(output)) && !*get_first_env((const char *[]){ "NO_COLOR", nullptr }) &&
                     strcmp(get_first_env((const char *[]){ "TERM", nullptr }), "dumb") != 0;
    const char *locale = get_first_env((const char *[]){ "LC_ALL", "LC_CTYPE", "LANG", nullptr });
    struct display *display = state;
    display->print_line = print_line;
    display->context = output;
    display->width =
        (size_t)(has_width ? MIN(MAX(window.ws_col - 1, DISPLAY_SCREEN_WIDTH), DISPLAY_WIDTH_MAX) : DISPLAY_WIDTH_MAX);
    display->set_style = has_color ? set_style : nullptr;
    display->is_utf8 = string_matches_glob("*utf*8*", locale);
}

static void open_log_table(void *display, FILE *output)
{
    open_live_table(display, output);
    ((struct display *)display)->shows_detail = true;
}

static void write_table(void *display, FILE *, const struct boot_origin *, const struct record *record)
{
    display_record(display, record);
    omit_missing_log_name(&((struct display *)display)->summary, record);
}

static void close_table(void *display, FILE *, int)
{
    display_reset_heading(display);
}

const struct report_writer table_writer = { sizeof(struct display), open_live_table, write_table, close_table };
const struct report_writer log_table_writer = { sizeof(struct display), open_log_table, write_table, close_table };

struct machine_table_writer_state {
    FILE *error_spool; /* Errors are printed after the table. */
    struct machine_table machine_table;
};

static void open_machine_table(void *state, FILE *)
{
    ((struct machine_table_writer_state *)state)->error_spool = spool_open();
}

static void write_machine_table(void *state, FILE *, const struct boot_origin *origin, const struct record *record)
{
    struct machine_table_writer_state *writer = state;
    if (!machine_table_add_record(&writer->machine_table, origin, record))
        exit_with_error("the logs exceed the table's limit of %d boots or %d values: use --format csv",
                        MACHINE_COLUMNS_MAX, GRID_VALUES_MAX);
    if (get_test_outcome(record) < OUTCOME_FAILED)
        return;
    char details[DISPLAY_TEXT_SIZE];
    char line[DISPLAY_TEXT_SIZE + MACHINE_TABLE_CELL_SIZE];
    display_format_fields(details, record, "");
    (void)snprintf(line, sizeof line, "%s: %s: %s", origin->log_path ? origin->log_path : origin->boot_id, record->type,
                   details);
    (void)fprintf(writer->error_spool, "%s\n", replace_unprintable_chars(line));
}

static void write_grid(struct machine_table *table, FILE *output)
{
    grid_build_rows(&table->grid);
    size_t row_count = MACHINE_TABLE_HEADER_ROWS + table->grid.row_count;
    size_t column_count = MACHINE_TABLE_KEY_COLUMNS + table->machine_count;
    int widths[MACHINE_TABLE_KEY_COLUMNS + MACHINE_COLUMNS_MAX] = {};
    char buffer[MACHINE_TABLE_CELL_SIZE];
    bool has_flagged_cell = false;
    for (size_t row = 0; row < row_count; row++) {
        for (size_t column = 0; column < column_count; column++) {
            machine_table_format_cell(table, row, column, buffer);
            widths[column] = MAX(widths[column], (int)strlen(buffer));
            has_flagged_cell |= *buffer == '*';
        }
    }
    for (size_t row = 0; row < row_count; row++) {
        for (size_t column = 0; column < column_count; column++) {
            machine_table_format_cell(table, row, column, buffer);
            (void)fprintf(output, "%s%*s", column ? "  " : "",
                          column < MACHINE_TABLE_KEY_COLUMNS ? -widths[column] : widths[column],
                          replace_unprintable_chars(buffer));
        }
        (void)fputs(row + 1 == MACHINE_TABLE_HEADER_ROWS ? "\n\n" : "\n", output);
    }
    (void)fputs(has_flagged_cell ? MACHINE_TABLE_FOOTNOTE "\n" : "", output);
}

static void close_machine_table(void *state, FILE *output, int)
{
    struct machine_table_writer_state *writer = state;
    if (writer->machine_table.machine_count)
        write_grid(&writer->machine_table, output);
    (void)fputs(ftell(writer->error_spool) ? "\n" : "", output);
    spool_drain(writer->error_spool, output);
    (void)fclose(writer->error_spool);
    machine_table_free(&writer->machine_table);
}

const struct report_writer machine_table_writer = { sizeof(struct machine_table_writer_state), open_machine_table,
                                                    write_machine_table, close_machine_table };
