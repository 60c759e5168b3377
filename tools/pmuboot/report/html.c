/* One self-contained HTML page. For each boot: the summary, failures, the machine, plots, then tables. */
#include <stdlib.h>

#include "lib/log/display.h"
#include "lib/text/string_utils.h"
#include "tools/pmuboot/os/memory.h"
#include "tools/pmuboot/os/spool.h"
#include "tools/pmuboot/report/escape.h"
#include "tools/pmuboot/report/html_failures.h"
#include "tools/pmuboot/report/machine_table.h"
#include "tools/pmuboot/report/plots.h"
#include "tools/pmuboot/report/report.h"
#include "tools/pmuboot/report/test_outcome.h"
#include "tools/pmuboot/report/writer.h"

enum {
    HTML_RECORDS_MAX = 100000, /* A browser cannot handle more. Failures are written up to twice this limit. */
    HTML_SECTIONS_MAX = 64,
    EXPANDED_ROWS_MAX = 2000,
    SUMMARY_COLUMNS = 130,
};

static const char html_head[] = {
#embed "html_head.html" suffix(, 0)
};

/* The records of one type in one boot. */
struct html_section {
    char *type;
    FILE *html;
    size_t row_count;
    char headings[DISPLAY_TEXT_SIZE], conditions[DISPLAY_TEXT_SIZE]; /* Of the last row written. */
};

struct html_page {
    FILE *boots;
    struct machine_table machine_table;
    bool machine_table_full;
    unsigned long long written_count, omitted_count;

    bool in_boot;
    struct boot_origin origin;
    struct summary summary;
    bool has_summary, has_open_plan;
    struct failure_list failures;
    FILE *machine; /* The machine's fields and the self-test's verdicts, which follow the failures. */
    struct plot_list plots;
    size_t section_count;
    struct html_section sections[HTML_SECTIONS_MAX];
};

static void open_html(void *state, FILE *)
{
    struct html_page *page = state;
    page->boots = spool_open();
    page->machine = spool_open();
}

static void write_section(struct html_section *section, FILE *output)
{
    static const char *const titles[][2] = {
        { "result", "Results" },         { "check", "Checks" },
        { "conclusion", "Conclusions" }, { "point", "Points of the sweeps" },
        { "pair", "Core to core" },      { "freq", "Frequency" },
        { "llc", "Last-level cache" },   { "change", "Changes" },
        { "skip", "Skipped" },           { "note", "Notes" },
        { "info", "About the machine" }, { "sample", "Samples" },
    };
    const char *title = section->type;
    for (size_t i = 0; i < ARRAY_LENGTH(titles); i++)
        title = strcmp(section->type, titles[i][0]) == 0 ? titles[i][1] : title;
    bool is_collapsed = section->row_count > EXPANDED_ROWS_MAX ||
                        string_find_token("check point pair sample skip info cpuid register", section->type) >= 0;
    write_markup(output, "<details$><summary>$", is_collapsed ? "" : " open", title);
    (void)fprintf(output, " <small>%zu</small></summary>\n<table>\n", section->row_count);
    spool_drain(section->html, output);
    (void)fputs("</table>\n</details>\n", output);
}

static void write_summary(struct html_page *page)
{
    static const char *const classes[] = { [SUMMARY_PLAIN] = "plain",
                                           [SUMMARY_HEADING] = "heading",
                                           [SUMMARY_PASS] = "pass",
                                           [SUMMARY_WARNING] = "caution",
                                           [SUMMARY_FAIL] = "fail" };
    struct summary_lines lines;
    summary_format_lines(&page->summary, SUMMARY_COLUMNS, &lines);
    write_markup(page->boots, "<pre class=\"summary $\">", classes[summary_get_verdict(&page->summary)]);
    for (const struct summary_line *line = lines.lines; line < lines.lines + lines.count; line++)
        write_markup(page->boots, "<span class=\"$\">$</span>\n", classes[line->severity], line->text);
    (void)fputs("</pre>\n", page->boots);
    page->has_summary = true;
}

/* Each command at the prompt is a plan of its own; of those, only one that passed or failed gets a summary. */
static void write_summary_if_due(struct html_page *page, const struct record *record)
{
    bool is_due = summary_is_due(&page->summary);
    page->has_open_plan = !is_due && !record_has_type(record, "end");
    if (is_due || (!page->has_open_plan && summary_get_verdict(&page->summary) != SUMMARY_WARNING))
        write_summary(page);
}

static void finish_boot_section(struct html_page *page)
{
    if (!page->in_boot)
        return;
    if (page->origin.boot_number && (page->has_open_plan || !page->has_summary))
        write_summary(page);
    failure_list_write_html(&page->failures, page->boots);
    spool_drain(page->machine, page->boots);
    plot_list_write_html(&page->plots, page->origin.pmu, page->boots);
    for (int conclusions = 1; conclusions >= 0; conclusions--)
        for (struct html_section *section = page->sections; section < page->sections + page->section_count; section++)
            if ((strcmp(section->type, "conclusion") == 0) == conclusions)
                write_section(section, page->boots);
    for (struct html_section *section = page->sections; section < page->sections + page->section_count; section++) {
        (void)fclose(section->html);
        free(section->type);
    }
    page->section_count = 0;
    page->has_summary = false;
}

static void write_title(FILE *output, const struct boot_origin *origin)
{
    const char *warning = display_get_pmu_warning(origin->pmu, origin->emulated);
    write_markup(output, "<h2>$ <small>$ $$</small></h2>\n", origin->cpu, origin->log_path ? origin->log_path : "",
                 *origin->boot_id ? "boot " : "", origin->boot_id);
    if (warning && !origin->boot_number) /* A boot's summary has the warning. */
        write_markup(output, "<p class=\"warning\">$</p>\n", warning);
}

static void write_machine(FILE *output, const struct record *machine)
{
    (void)fputs("<dl>\n", output);
    for (const struct record_field *field = machine->fields; field < machine->fields + machine->field_count; field++)
        if (string_find_token("cpu log", field->key) < 0)
            write_markup(output, "<div><dt>$</dt><dd>$</dd></div>\n", field->key, field->value);
    (void)fputs("</dl>\n", output);
}

static struct html_section *find_or_add_section(struct html_page *page, const char *type)
{
    struct html_section *section = page->sections;
    for (; section < page->sections + page->section_count; section++)
        if (record_is_same_name(section->type, type))
            return section;
    if (page->section_count == HTML_SECTIONS_MAX)
        return nullptr;
    page->section_count++;
    *section = (struct html_section){ .type = xstrdup(type), .html = spool_open() };
    return section;
}

static void write_cells(FILE *output, const struct display_row *row, const char *tag, bool headings)
{
    for (const struct display_cell *cell = row->cells; cell < row->cells + row->count; cell++)
        write_markup(output, cell->right_aligned ? "<$ class=\"n\">$</$>" : "<$>$</$>", tag,
                     headings ? cell->heading : cell->text, tag);
    write_markup(output, "<$>$</$></tr>\n", tag, headings ? "" : row->notes, tag);
}

static void write_row(struct html_section *section, const struct display_row *row, bool failed)
{
    char headings[DISPLAY_TEXT_SIZE];
    char *end = headings;
    for (size_t i = 0; i < row->count; i++)
        end = append_unescaped(append_unescaped(end, row->cells[i].heading), " ");
    *end = '\0';
    if (row->count && strcmp(headings, section->headings) != 0) {
        stpcpy(section->headings, headings);
        (void)fputs("<tr>", section->html);
        write_cells(section->html, row, "th", true);
    }
    if (strcmp(row->conditions, section->conditions) != 0) {
        stpcpy(section->conditions, row->conditions);
        write_markup(section->html, "<tr><td class=\"conditions\" colspan=\"99\">$</td></tr>\n", row->conditions);
    }
    (void)fputs(failed ? "<tr class=\"bad\">" : row->is_flagged ? "<tr class=\"warning\">" : "<tr>", section->html);
    write_cells(section->html, row, "td", false);
    section->row_count++;
}

static void write_html_record(struct html_page *page, const struct record *record, bool failed)
{
    struct display_row row;
    if (record_has_type(record, "verdict")) {
        display_format_fields(row.notes, record, record_get_value(record, "cpu_list") ? "cpu" : "");
        write_markup(page->machine, "<p><b>Self-test verdict:</b> $</p>\n", row.notes);
        return;
    }
    if (failed) {
        failure_list_add_record(&page->failures, record);
        if (!record_has_type(record, "check"))
            return;
    }
    if (record_has_type(record, "end") || record_has_type(record, "progress") ||
        !display_build_row(&row, record, SIZE_MAX))
        return;
    plot_list_add_record(&page->plots, record);
    struct html_section *section = find_or_add_section(page, record->type);
    if (section)
        write_row(section, &row, failed);
    else
        page->omitted_count++;
}

static void write_html(void *state, FILE *, const struct boot_origin *origin, const struct record *record)
{
    struct html_page *page = state;
    bool failed = get_test_outcome(record) >= OUTCOME_FAILED;
    bool new_boot = !page->in_boot || origin->boot_number != page->origin.boot_number;
    if (!new_boot)
        summary_add_record(&page->summary, record);
    if (page->written_count >= (failed ? 2 * HTML_RECORDS_MAX : HTML_RECORDS_MAX)) {
        page->omitted_count++;
        return;
    }
    page->written_count++;
    page->machine_table_full = page->machine_table_full ||
                               (origin->boot_number && !machine_table_add_record(&page->machine_table, origin, record));
    if (new_boot) {
        finish_boot_section(page);
        page->in_boot = true;
        page->summary = (struct summary){};
        summary_add_record(&page->summary, record);
    }
    page->origin = *origin;
    omit_missing_log_name(&page->summary, record);
    if ((new_boot && *origin->pmu) || record_has_type(record, "machine"))
        write_title(page->boots, origin);
    if (record_has_type(record, "machine"))
        write_machine(page->machine, record);
    else
        write_html_record(page, record, failed);
    if (origin->boot_number)
        write_summary_if_due(page, record);
}

static void write_html_machine_table(struct machine_table *table, FILE *output)
{
    grid_build_rows(&table->grid);
    char buffer[MACHINE_TABLE_CELL_SIZE];
    (void)fputs("<h2>Side by side</h2>\n<div class=\"machines\"><table>\n", output);
    for (size_t row = 0; row < MACHINE_TABLE_HEADER_ROWS + table->grid.row_count; row++) {
        const char *tag = row < MACHINE_TABLE_HEADER_ROWS ? "th" : "td";
        (void)fputs("<tr>", output);
        for (size_t column = 0; column < MACHINE_TABLE_KEY_COLUMNS + table->machine_count; column++) {
            machine_table_format_cell(table, row, column, buffer);
            write_markup(output, column < MACHINE_TABLE_KEY_COLUMNS ? "<$>$</$>" : "<$ class=\"n\">$</$>", tag, buffer,
                         tag);
        }
        (void)fputs("</tr>\n", output);
    }
    write_markup(output, "</table></div>\n<p class=\"conditions\">$</p>\n", MACHINE_TABLE_FOOTNOTE);
}

static void close_html(void *state, FILE *output, int status)
{
    static const char *const summaries[] = {
        [STATUS_OK] = "",
        [STATUS_FAILED] = "<p class=\"bad\">A check failed or a command gave an error.</p>\n",
        [STATUS_USAGE] = "<p class=\"bad\">A log could not be read.</p>\n",
        [STATUS_INCOMPLETE] =
            "<p class=\"bad\">A run did not finish, or its log has gaps. What is shown is intact.</p>\n",
    };
    struct html_page *page = state;
    finish_boot_section(page);
    (void)fprintf(output, "%s%s", html_head, summaries[status]);
    if (page->omitted_count)
        (void)fprintf(output,
                      "<p class=\"warning\">The log is too long for one page: %llu records are left out. CSV and JSON "
                      "have them all.</p>\n",
                      page->omitted_count);
    if (page->machine_table.machine_count > 1 && !page->machine_table_full)
        write_html_machine_table(&page->machine_table, output);
    spool_drain(page->boots, output);
    (void)fputs("</body>\n</html>\n", output);
    (void)fclose(page->boots);
    (void)fclose(page->machine);
    machine_table_free(&page->machine_table);
}

const struct report_writer html_writer = { sizeof(struct html_page), open_html, write_html, close_html };
