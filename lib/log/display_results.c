#include "lib/log/display_results.h"

#include "lib/log/display_line.h"
#include "lib/text/string_utils.h"

enum {
    COLUMNS_MAX = 1 + DISPLAY_RESULTS_MAX,
    COLUMN_WIDTH_MAX = 48,
    /* Space for the rows that have not arrived yet. */
    KERNEL_WIDTH = 27,
    NUMBER_WIDTH = 11,
    CYCLES_WIDTH = 12, /* Holds the cycles per instruction of a throughput kernel. */
    NUMBER_WIDTH_MIN = 7,
    KERNEL_WIDTH_MIN = 12,
    EVENT_WIDTH_MIN = 8,
    ROW_PER_EVENT_CHECKSUM = 1,
    TEXT_BUFFER_SIZE = DISPLAY_RESULT_STORAGE_SIZE + 8 * DISPLAY_RESULTS_MAX, /* The stored text, and separators. */
};

static const char per_operation_suffix[] = "/instr";

struct result_table {
    uint32_t checksum; /* Of the headings. */
    size_t column_count;
    struct display_cell cells[COLUMNS_MAX];
};

static size_t get_table_width(const struct result_table *table)
{
    size_t width = 0;
    for (size_t i = 0; i < table->column_count; i++)
        width += table->cells[i].width + !!table->cells[i].width;
    return width - 1;
}

static void widen_column(struct display_cell *cell, const char *text)
{
    if (*text)
        cell->width = MAX(cell->width, MIN(MAX(strlen(text), strlen(cell->heading)), COLUMN_WIDTH_MAX) + 1);
}

/* Adopts the last heading's widths if every value fits in them. */
static bool continue_table(const struct display *display, struct result_table *table)
{
    const size_t *widths = display->results.column_widths;
    if (table->checksum != display->heading_checksum)
        return false;
    bool is_last = true; /* Text in the last column can overflow. */
    for (size_t i = table->column_count; i--; is_last &= !widths[i])
        if (table->cells[i].width > widths[i] && !(is_last && widths[i] && !table->cells[i].right_aligned))
            return false;
    for (size_t i = 0; i < table->column_count; i++)
        table->cells[i].width = widths[i];
    return true;
}

/* Widens the columns for later rows, as far as the line allows. */
static void reserve_column_space(const struct display *display, struct result_table *table)
{
    bool is_same_table = table->checksum == display->heading_checksum;
    for (size_t i = 0; i < table->column_count; i++) {
        struct display_cell *cell = &table->cells[i];
        size_t width = i == 0 ? KERNEL_WIDTH : cell->right_aligned && cell->width ? NUMBER_WIDTH : 0;
        width = MAX(MAX(width, cell->width), is_same_table ? display->results.column_widths[i] : 0);
        size_t used = get_table_width(table);
        if (used < display->width)
            cell->width = MIN(width, cell->width + display->width - used);
    }
}

static void print_cells(struct display *display, const struct result_table *table, enum display_style style,
                        const char *notes)
{
    struct display_cell cells[COLUMNS_MAX];
    size_t count = 0;
    for (size_t i = 0; i < table->column_count; i++)
        if (table->cells[i].width)
            cells[count++] = table->cells[i];
    struct display_line line;
    display_init_line(&line, display, style);

    display_print_row(&line, cells, count, style == DISPLAY_HEADING, notes);
}

/* `first_line` is the upper half of a heading of two lines, or nullptr. */
static void print_heading(struct display *display, const struct result_table *table,
                          const struct result_table *first_line)
{
    struct display_results *results = &display->results;
    const char *conditions = results->conditions;
    if (display->is_user_space)
        (void)string_skip_prefix(&conditions, "ring 3, ");
    conditions = strcmp(conditions, "cpu 0") == 0 ? "" : conditions;
    bool says_simulated = display->simulated && !display->follows_machine;
    char notes[DISPLAY_TEXT_SIZE + sizeof "(simulated, )"];
    *notes = '\0';
    if (says_simulated || *conditions)
        stpcpy(stpcpy(stpcpy(notes, !says_simulated ? "("
                                    : *conditions   ? "(simulated, "
                                                    : "(simulated"),
                      conditions),
               ")");
    if (display->has_output && !display->follows_machine)
        display->print_line(display->context, "");
    display->follows_machine = false;
    if (first_line)
        print_cells(display, first_line, DISPLAY_HEADING, "");
    print_cells(display, table, DISPLAY_HEADING, notes);
    display->heading_checksum = table->checksum;
    display->conditions_checksum = display_hash_string(0, results->conditions);
    for (size_t i = 0; i < table->column_count; i++)
        results->column_widths[i] = table->cells[i].width;
}

/* Starts a row's notes with its conditions, if they are not those of the heading. */
static char *begin_notes(const struct display *display, char *notes)
{
    const char *conditions = display->results.conditions;
    if (display_hash_string(0, conditions) == display->conditions_checksum)
        return stpcpy(notes, "");
    return stpcpy(stpcpy(stpcpy(notes, "("), conditions), ")");
}

static void print_row_per_event(struct display *display, bool has_more_rows)
{
    const struct display_results *results = &display->results;
    const struct display_result *end = results->items + results->count;
    static const struct display_cell columns[RESULT_CELL_COUNT] = {
        { .heading = "kernel" },
        { .heading = "event" },
        { .heading = "value", .right_aligned = true },
        { .heading = "+/-", .right_aligned = true },
        { .heading = "unit" },
        { .heading = "time" },
    };
    struct result_table table;
    table.checksum = ROW_PER_EVENT_CHECKSUM;
    table.column_count = RESULT_CELL_COUNT;
    memcpy(table.cells, columns, sizeof columns);
    for (const struct display_result *result = results->items; result < end; result++)
        for (size_t i = 0; i < RESULT_CELL_COUNT; i++)
            widen_column(&table.cells[i], result->texts[i]);
    for (size_t i = RESULT_EVENT + 1; i-- && get_table_width(&table) > display->width;)
        while (table.cells[i].width > EVENT_WIDTH_MIN && get_table_width(&table) > display->width)
            table.cells[i].width--;
    if (!continue_table(display, &table)) {
        if (has_more_rows || display->heading_checksum == table.checksum)
            reserve_column_space(display, &table);
        print_heading(display, &table, nullptr);
    }
    for (const struct display_result *result = results->items; result < end; result++) {
        char notes[DISPLAY_RESULT_STORAGE_SIZE];
        char *out = begin_notes(display, notes);
        stpcpy(stpcpy(out, out > notes && *result->notes ? " " : ""), result->notes);
        for (size_t i = 0; i < RESULT_CELL_COUNT; i++)
            table.cells[i].text = result->texts[i];
        print_cells(display, &table, result->is_flagged ? DISPLAY_WARNING : DISPLAY_PLAIN, notes);
    }
}

static const char *get_note(const struct display_result *result, bool is_errata)
{
    return is_errata ? result->errata_note : result->other_notes;
}

/* Names each distinct note once, with its events unless it applies to all, as in "unstable: tsc, cycles". Errata are
 * the same in every row, so they are formatted separately. */
static void format_event_notes(const struct display *display, char *notes, bool formats_errata)
{
    const struct display_results *results = &display->results;
    char *out = formats_errata ? stpcpy(notes, "") : begin_notes(display, notes);
    const char *separator = out > notes ? " " : "";
    uint64_t named = 0;
    for (size_t i = 0; i < results->count; i++) {
        const char *note = get_note(&results->items[i], formats_errata);
        if (!*note || named & BIT(i))
            continue;
        char *note_end = out = stpcpy(stpcpy(out, separator), note);
        size_t event_count = 0;
        for (size_t j = i; j < results->count; j++) {
            if (strcmp(get_note(&results->items[j], formats_errata), note) == 0) {
                named |= BIT(j);
                out = stpcpy(stpcpy(out, event_count++ ? ", " : ": "), results->items[j].texts[RESULT_EVENT]);
            }
        }
        if (event_count == results->count)
            *note_end = '\0';
        separator = "; ";
    }
}

static bool is_unit_implied(const char *event, const char *unit)
{
    return !*unit || record_is_same_name(unit, "ticks") ||
           (string_matches_glob("* cycles", unit) && string_matches_glob("*cycles*", event));
}

/* Copies the heading, and a text that needs a prefix or a suffix, to `out`. Returns the end of the copies. */
static char *build_event_cell(struct display_cell *cell, const struct display_result *result, char *out)
{
    const char *event = result->texts[RESULT_EVENT], *unit = result->texts[RESULT_UNIT];
    bool is_cycles = result->is_per_operation || record_is_same_name(unit, "core cycles");
    *cell =
        (struct display_cell){ out, result->texts[RESULT_VALUE], is_cycles ? CYCLES_WIDTH : NUMBER_WIDTH_MIN, true };
    out = stpcpy(out, event);
    if (!result->is_per_operation && !is_unit_implied(event, unit))
        out = stpcpy(stpcpy(stpcpy(out, " ("), unit), ")");
    if (result->is_per_operation || result->is_approximate) {
        cell->text = ++out;
        out = stpcpy(stpcpy(out, result->is_approximate ? "~" : ""), result->texts[RESULT_VALUE]);
        out = stpcpy(out, result->is_per_operation ? per_operation_suffix : "");
    }
    return out + 1;
}

/* Moves the part of a heading up to the separator nearest its middle to `first_half`. Returns the end of that string.
 */
static char *split_heading(struct display_cell *cell, char *first_half)
{
    size_t length = strlen(cell->heading), split = 0;
    for (size_t i = 1; length > cell->width && i < length; i++)
        if (strchr("-_. ", cell->heading[i - 1]) && MAX(i, length - i) < MAX(split, length - split))
            split = i;
    memcpy(first_half, cell->heading, split);
    first_half[split] = '\0';
    cell->heading += split;
    cell->width = MAX(cell->width, split);
    return first_half + split + 1;
}

static void print_event_heading(struct display *display, struct result_table *table, const char *first_halves,
                                char *notes)
{
    reserve_column_space(display, table);
    struct result_table first_line = *table;
    bool is_split = false;
    first_line.cells->heading = "";
    for (size_t i = 1; first_halves && i < table->column_count; i++, first_halves += strlen(first_halves) + 1) {
        first_line.cells[i].heading = first_halves;
        is_split |= *first_halves != '\0';
    }
    print_heading(display, table, is_split ? &first_line : nullptr);
    format_event_notes(display, notes, true);
    if (*notes) {
        struct display_line line;
        display_init_line(&line, display, DISPLAY_PLAIN);
        display_write_wrapped(&line, DISPLAY_INDENT, notes);
        display_end_line(&line);
    }
}

/* Prints nothing and fails if the row is too wide, or if it would be the only one of its table. */
static bool print_row_per_kernel(struct display *display, bool has_more_rows)
{
    const struct display_results *results = &display->results;
    char storage[TEXT_BUFFER_SIZE], first_halves[TEXT_BUFFER_SIZE], notes[TEXT_BUFFER_SIZE];
    char *out = storage;
    struct result_table table;
    table.checksum = 0;
    table.column_count = 1 + results->count;
    struct display_cell *kernel = table.cells, *end = table.cells + table.column_count;
    size_t natural_width = KERNEL_WIDTH;
    bool is_flagged = false;
    for (size_t i = 0; i < results->count; i++) {
        struct display_cell *cell = &table.cells[1 + i];
        out = build_event_cell(cell, &results->items[i], out);
        natural_width += MAX(cell->width, strlen(cell->heading)) + 2;
        table.checksum = display_hash_string(table.checksum, cell->heading);
        is_flagged |= results->items[i].is_flagged;
    }
    bool is_narrow = natural_width > display->width;
    out = first_halves;
    for (struct display_cell *cell = kernel + 1; cell < end; cell++) {
        out = is_narrow ? split_heading(cell, out) : out;
        cell->width = MAX(MAX(strlen(cell->heading), strlen(cell->text)), cell->width) + !is_narrow;
    }
    *kernel = (struct display_cell){ "kernel", results->items->texts[RESULT_KERNEL], KERNEL_WIDTH_MIN, false };
    size_t width = get_table_width(&table);
    if (width > display->width || (!has_more_rows && table.checksum != display->heading_checksum))
        return false;
    kernel->width = MAX(kernel->width, MIN(strlen(kernel->text), KERNEL_WIDTH_MIN + display->width - width));
    if (!continue_table(display, &table))
        print_event_heading(display, &table, is_narrow ? first_halves : nullptr, notes);
    format_event_notes(display, notes, false);
    print_cells(display, &table, is_flagged ? DISPLAY_WARNING : DISPLAY_PLAIN, notes);
    return true;
}

static void print_results(struct display *display, bool has_more_rows)
{
    struct display_results *results = &display->results;
    if (results->count == 1 || !print_row_per_kernel(display, has_more_rows))
        print_row_per_event(display, has_more_rows);
    results->count = results->storage_used = 0;
}

static const char *store_string(struct display_results *results, const char *string)
{
    char *copy = results->storage + results->storage_used;
    results->storage_used = (size_t)(stpcpy(copy, string) + 1 - results->storage);
    return copy;
}

static void split_notes(struct display_results *results, struct display_result *result, const struct record *record)
{
    const char *errata = *result->notes ? record_get_value(record, "errata") : nullptr;
    result->errata_note = "";
    result->other_notes = result->notes;
    if (!errata)
        return;
    char text[DISPLAY_TEXT_SIZE];
    size_t length = (size_t)(stpcpy(stpcpy(text, "errata "), errata) - text), offset = 0;
    while (result->notes[offset] && !string_has_prefix(result->notes + offset, text))
        offset++;
    if (!result->notes[offset])
        return;
    result->errata_note = store_string(results, text);
    const char *rest = result->notes + offset + length;
    if (offset >= strlen(", "))
        offset -= strlen(", ");
    else
        (void)string_skip_prefix(&rest, ", ");
    memcpy(text, result->notes, offset);
    stpcpy(text + offset, rest);
    result->other_notes = store_string(results, text);
}

static bool is_same_measurement(const struct display_results *results, const struct display_row *row)
{
    for (size_t i = 0; i < results->count; i++)
        if (record_is_same_name(results->items[i].texts[RESULT_EVENT], row->cells[RESULT_EVENT].text))
            return false;
    return record_is_same_name(results->items->texts[RESULT_KERNEL], row->cells[RESULT_KERNEL].text) &&
           record_is_same_name(results->conditions, row->conditions);
}

void display_add_result(struct display *display, const struct record *record, const struct display_row *row)
{
    struct display_results *results = &display->results;
    const char *plan_line = record_get_or_default(record, "line", "");
    if (results->count) {
        bool is_same_command = strcmp(plan_line, results->plan_line) == 0;
        if (!is_same_command || !is_same_measurement(results, row))
            print_results(display, is_same_command);
        else if (results->count == DISPLAY_RESULTS_MAX || results->storage_used > DISPLAY_RESULT_STORAGE_SIZE / 2)
            print_results(display, false);
    }
    if (!results->count) {
        results->conditions = store_string(results, row->conditions);
        results->plan_line = store_string(results, plan_line);
    }
    struct display_result *result = &results->items[results->count++];
    for (size_t i = 0; i < RESULT_CELL_COUNT; i++)
        result->texts[i] = store_string(results, row->cells[i].text);
    result->notes = store_string(results, row->notes);
    split_notes(results, result, record);
    result->is_approximate = row->quantities->is_approximate;
    result->is_flagged = row->is_flagged;
    result->is_per_operation = row->is_per_operation;
}

/* Whether `text` is the kernel's name, alone or followed by `separator`. */
static bool has_kernel_prefix(const char *text, const char *kernel, size_t length, char separator)
{
    return strncmp(text, kernel, length) == 0 && (!text[length] || text[length] == separator);
}

void display_flush_results(struct display *display, const struct record *next_record)
{
    if (!display->results.count)
        return;
    if (!next_record) {
        print_results(display, false);
        return;
    }
    const char *kernel = display->results.items->texts[RESULT_KERNEL];
    const char *next_kernel = record_get_value(next_record, "kernel");
    const char *subject = next_kernel ? next_kernel : record_get_or_default(next_record, "message", "");
    size_t length = strcspn(kernel, "@");
    /* An event that has no value gives an error or a note between the other events' results. */
    if ((record_has_type(next_record, "error") && record_get_value(next_record, "event") &&
         has_kernel_prefix(subject, kernel, length, '\0')) ||
        (record_has_type(next_record, "note") && has_kernel_prefix(subject, kernel, length, ':')))
        return;
    print_results(display, record_has_type(next_record, "progress") ||
                               (next_kernel && string_find_token("start skip error", next_record->type) >= 0));
}
