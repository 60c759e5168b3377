#include "lib/log/display.h"

#include "lib/log/display_line.h"
#include "lib/text/string_utils.h"

static enum display_style get_record_style(const struct record *record)
{
    if (record_has_type(record, "error") || record_has_type(record, "gap"))
        return DISPLAY_BAD;
    if (record_has_type(record, "check") && record_is_same_name(record_get_or_default(record, "verdict", ""), "fail"))
        return record_get_value(record, "known") ? DISPLAY_WARNING : DISPLAY_BAD;
    return DISPLAY_PLAIN;
}

static void print_blank_line(struct display_line *line)
{
    if (line->display->has_output)
        display_end_line(line);
}

static void print_row(struct display_line *line, const char *type, const struct display_row *row)
{
    struct display *display = line->display;
    enum display_style style = line->style;
    uint32_t heading = display_hash_string(0, type), conditions = display_hash_string(0, row->conditions);
    for (size_t i = 0; i < row->count && !row->has_fixed_headings; i++)
        heading = display_hash_string(heading, row->cells[i].heading);
    bool new_table = heading != display->heading_checksum;
    line->style = DISPLAY_HEADING;
    if (new_table)
        print_blank_line(line);
    if (new_table || conditions != display->conditions_checksum) {
        display_append_string(line, 0, "-- ");
        display_append_string(line, 0, type);
        display_append_string(line, 1, display->simulated ? "(simulated)" : "");
        display_append_string(line, 0, *row->conditions ? ":" : "");
        display_append_string(line, 1, row->conditions);
        display_end_line(line);
    }
    if (new_table)
        display_print_row(line, row->cells, row->count, true, "");
    display->heading_checksum = heading;
    display->conditions_checksum = conditions;
    line->style = style;
    display_print_row(line, row->cells, row->count, false, row->notes);
}

static void print_labeled_message(struct display_line *line, const char *label, const char *text)
{
    display_append_string(line, 0, label);
    display_append_string(line, 0, ":");
    display_append_string(line, 1, text);
    display_end_line(line);
}

/* One line: the CPU, and what kind of PMU the counts come from. */
static void print_machine(struct display_line *line, const struct record *record)
{
    const char *pmu = record_get_or_default(record, "pmu", "");
    const char *warning = display_get_pmu_warning(pmu, display_is_emulated(record));
    const char *general = record_get_value(record, "general_counters");
    print_blank_line(line);
    line->style = warning ? DISPLAY_WARNING : DISPLAY_HEADING;
    display_append_string(line, 0, record_get_or_default(record, "cpu", "Unknown CPU"));
    display_append_string(line, 0, warning || general ? "." : "");
    if (warning) {
        display_append_string(line, 1, warning);
    } else if (general) {
        display_append_string(line, 1, general);
        display_append_string(line, 1, "general and");
        display_append_string(line, 1, record_get_or_default(record, "fixed_counters", "0"));
        display_append_string(line, 1, "fixed counters.");
    }
    display_end_line(line);
    display_format_fields(line->display->machine_fields, record, "cpu");
}

static void print_info(struct display_line *line, const struct record *record, char scratch[DISPLAY_TEXT_SIZE])
{
    char *machine_fields = line->display->machine_fields;
    if (*machine_fields)
        print_labeled_message(line, "machine", machine_fields);
    *machine_fields = '\0';
    display_format_fields(scratch, record, "topic");
    print_labeled_message(line, record_get_or_default(record, "topic", "info"), scratch);
}

/* Prints the totals that are not 0. Results alone need no total, except as the sign that a log is complete. */
static void print_totals(struct display_line *line, const struct record *end)
{
    static const char *const keys[] = { "results", "errors", "passed", "failed", "skipped" };
    enum { RESULTS, ERRORS, FAILED = 3 };
    char text[DISPLAY_TEXT_SIZE];
    char *out = stpcpy(text, "");
    bool is_shown = false;
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
        const char *count = record_get_or_default(end, keys[i], "0");
        if (record_is_same_name(count, "0"))
            continue;
        out = stpcpy(stpcpy(stpcpy(stpcpy(out, out == text ? "" : ", "), count), " "), keys[i]);
        if (i <= ERRORS && record_is_same_name(count, "1"))
            *--out = '\0';
        if (i == ERRORS || i == FAILED)
            line->style = DISPLAY_BAD;
        is_shown |= i != RESULTS || line->display->shows_detail;
    }
    if (!is_shown)
        return;
    print_blank_line(line);
    print_labeled_message(line, line->display->simulated ? "end (simulated)" : "end", text);
}

static void print_summary(struct display_line *line)
{
    static const enum display_style styles[] = { [SUMMARY_PLAIN] = DISPLAY_PLAIN,
                                                 [SUMMARY_HEADING] = DISPLAY_HEADING,
                                                 [SUMMARY_PASS] = DISPLAY_GOOD,
                                                 [SUMMARY_WARNING] = DISPLAY_WARNING,
                                                 [SUMMARY_FAIL] = DISPLAY_BAD };
    struct summary_lines lines;
    summary_format_lines(&line->display->summary, line->display->width, &lines);
    print_blank_line(line);
    for (size_t i = 0; i < lines.count; i++) {
        line->style = styles[lines.lines[i].severity];
        display_write_wrapped(line, 0, lines.lines[i].text);
        display_end_line(line);
    }
}

static void print_record(struct display_line *line, const struct record *record)
{
    struct display *display = line->display;
    struct display_row row;
    bool is_displayed = display_build_row(&row, record, display->width);
    if (record_has_type(record, "result")) {
        display_add_result(display, record, &row);
        return;
    }
    display_flush_results(display, record);
    if (!is_displayed)
        return;
    const char *pmu = record_has_type(record, "machine") || record_has_type(record, "gap")
                          ? record_get_value(record, "pmu")
                          : nullptr;
    if (pmu) {
        display->simulated = strcmp(pmu, "simulated") == 0;
        display->is_user_space = record_get_value(record, "os") != nullptr;
        display->heading_checksum = 0;
    }

    display->follows_machine = record_has_type(record, "machine");
    if (row.count)
        print_row(line, record->type, &row);
    else if (display->follows_machine)
        print_machine(line, record);
    else if (record_has_type(record, "info"))
        print_info(line, record, row.notes);
    else if (record_has_type(record, "gap"))
        print_labeled_message(line, "gap", record_get_or_default(record, "message", ""));
    else if (!record_has_type(record, "end"))
        print_labeled_message(line, record->type, row.notes);
    else if (!summary_is_due(&display->summary))
        print_totals(line, record);
}

void display_record(struct display *display, const struct record *record)
{
    struct display_line line;
    display_init_line(&line, display, get_record_style(record));
    summary_add_record(&display->summary, record);
    if (display->shows_detail || !summary_hides_detail(&display->summary) || record_has_type(record, "progress") ||
        record_has_type(record, "gap"))
        print_record(&line, record);
    if (summary_is_due(&display->summary))
        print_summary(&line);
    if (record_has_type(record, "end"))
        display_reset_heading(display);
}

void display_reset_heading(struct display *display)
{
    display_flush_results(display, nullptr);
    display->heading_checksum = 0;
}

bool display_is_emulated(const struct record *machine)
{
    return string_has_prefix(record_get_or_default(machine, "hypervisor", ""), "TCG") ||
           string_has_prefix(record_get_or_default(machine, "cpu", ""), "Simulated ");
}

const char *display_get_pmu_warning(const char *pmu, bool emulated)
{
    if (emulated && pmu && strcmp(pmu, "none") == 0)
        return "EMULATED, with no PMU: these times and readings say nothing of a real CPU.";
    static const char *const warnings[][2] = {
        { "hardware", nullptr },
        { "virtual", "The PMU is virtual: a hypervisor stands between these counts and the CPU." },
        { "simulated", "SIMULATED: these counts are not from a real CPU." },
        { "none", "No PMU: no performance counter works here." },
    };
    for (size_t i = 0; pmu && i < ARRAY_LENGTH(warnings); i++)
        if (strcmp(pmu, warnings[i][0]) == 0)
            return warnings[i][1];
    return "The kind of PMU is unknown: these counts may be simulated.";
}

const char *display_get_escape_sequence(enum display_style style)
{
    static const char *const sequences[] = { [DISPLAY_PLAIN] = "\033[0m",
                                             [DISPLAY_HEADING] = "\033[1m",
                                             [DISPLAY_GOOD] = "\033[1;32m",
                                             [DISPLAY_WARNING] = "\033[33m",
                                             [DISPLAY_BAD] = "\033[1;31m" };
    return sequences[style];
}
