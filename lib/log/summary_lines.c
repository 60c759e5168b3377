#include "lib/log/summary.h"

#include <stdio.h>

#include "lib/log/display.h"
#include "lib/log/summary_figures.h"
#include "lib/text/string_utils.h"

constexpr size_t RULE_WIDTH_MAX = 80;
enum { LABEL_WIDTH = 12, PARAGRAPH_SIZE = 3 * SUMMARY_TEXT_SIZE, NAME_ROWS = 3, CAUSE_ROWS = 4, SKIP_ROWS = 3 };

struct layout {
    const struct summary *summary;
    struct summary_lines *lines;
    size_t width, row_limit;
};

static size_t count_free_rows(const struct layout *layout)
{
    return layout->row_limit - MIN(layout->row_limit, layout->lines->count);
}

/* Wraps `text` beside `label` onto at most `row_count` rows. Truncated text ends in "...". */
static void add_paragraph(struct layout *layout, enum summary_severity severity, const char *label, const char *text,
                          size_t row_count)
{
    size_t indent = label ? LABEL_WIDTH : 0, capacity = layout->width - indent;
    for (row_count = MIN(row_count, count_free_rows(layout)); row_count && *text; row_count--, label = "") {
        size_t length = strlen(text), limit = row_count == 1 ? capacity - 4 : capacity;
        bool is_split = length > capacity;
        if (is_split) {
            for (length = limit; length && text[length] != ' ';)
                length--;
            length = length ? length : limit;
        }
        struct summary_line *line = &layout->lines->lines[layout->lines->count++];
        line->severity = severity;
        (void)snprintf(line->text, sizeof line->text, "%-*s%.*s%s", (int)indent, label ? label : "", (int)length, text,
                       is_split && row_count == 1 ? " ..." : "");
        for (char *character = line->text; *character; character++)
            *character = (char)(*character >= ' ' && *character <= '~' ? *character : '?');
        text += length + (text[length] == ' ');
    }
}

static void append_count(char *text, uint64_t count, const char *noun, const char *suffix)
{
    if (count)
        string_append_format(text, PARAGRAPH_SIZE, "%s%llu %s%s%s", *text ? ", " : "", (unsigned long long)count, noun,
                             count == 1 ? "" : "s", suffix);
}

static void add_verdict(struct layout *layout)
{
    const struct summary_plan *plan = &layout->summary->plan;
    enum summary_severity verdict = summary_get_verdict(layout->summary);
    char text[PARAGRAPH_SIZE] = "";
    if (!plan->has_end || plan->has_gap)
        string_append_format(text, sizeof text, plan->has_end ? "the log has gaps" : "the plan did not finish");
    append_count(text, plan->failed_count, "check", " failed");
    append_count(text, plan->error_count, "error", "");
    append_count(text, plan->passed_count, "check", " passed");
    append_count(text, plan->known_count, "known failure", "");
    append_count(text, plan->measurement_count, "measurement", "");
    if (plan->unstable_count)
        string_append_format(text, sizeof text, " (%llu unstable)", (unsigned long long)plan->unstable_count);
    if (verdict == SUMMARY_WARNING)
        add_paragraph(layout, verdict, "NO RESULT", "The plan checked nothing and measured nothing", 2);
    else
        add_paragraph(layout, verdict, verdict == SUMMARY_PASS ? "PASS" : "FAIL", text, 2);
}

static void add_header(struct layout *layout)
{
    const struct summary *summary = layout->summary;
    char rule[SUMMARY_WIDTH_MAX + 1] = "";
    memset(rule, '=', MIN(layout->width, RULE_WIDTH_MAX));
    memcpy(rule + 2, " Summary ", sizeof " Summary " - 1);
    add_paragraph(layout, SUMMARY_HEADING, nullptr, rule, 1);
    add_paragraph(layout, SUMMARY_HEADING, "CPU", *summary->cpu ? summary->cpu : "unknown", 1);
    const char *warning = display_get_pmu_warning(summary->pmu, summary->is_emulated);
    add_paragraph(layout, SUMMARY_WARNING, "PMU", warning ? warning : "", 2);
    add_verdict(layout);
}

static void add_failure_group(struct layout *layout, const struct summary_group *group)
{
    char text[PARAGRAPH_SIZE] = "";
    string_append_format(text, sizeof text, "%s%s%s", group->names, *group->cpus ? " on CPU " : "", group->cpus);
    if (*group->evidence && !strchr(group->names, ','))
        string_append_format(text, sizeof text, " (%s)", group->evidence);
    add_paragraph(layout, SUMMARY_FAIL, "Failed", text, NAME_ROWS);
    add_paragraph(layout, SUMMARY_PLAIN, "", group->cause, CAUSE_ROWS);
}

/* Names the failures from the group at `index` on. */
static void add_remaining_failures(struct layout *layout, size_t index)
{
    const struct summary_group_list *list = &layout->summary->plan.failures;
    char names[PARAGRAPH_SIZE] = "";
    for (; index <= list->count; index++) {
        const char *next = index < list->count ? list->groups[index].names : list->other_names;
        string_append_format(names, sizeof names, "%s%s", *names && *next ? ", " : "", next);
    }
    add_paragraph(layout, SUMMARY_FAIL, "Also failed", names, SUMMARY_ROWS_MAX);
}

/* Gives as many causes as leave a row free after the names of all other failures, and at least one. */
static void add_failures(struct layout *layout)
{
    const struct summary_group_list *list = &layout->summary->plan.failures;
    size_t first_row = layout->lines->count;
    for (size_t cause_count = list->count; cause_count; cause_count--) {
        layout->lines->count = first_row;
        for (size_t i = 0; i < cause_count; i++)
            add_failure_group(layout, &list->groups[i]);
        add_remaining_failures(layout, cause_count);
        if (count_free_rows(layout))
            break;
    }
}

static size_t count_names(const char *names)
{
    size_t count = 1;
    for (; *names; names++)
        count += *names == ',';
    return count;
}

static void add_untested(struct layout *layout)
{
    const struct summary_plan *plan = &layout->summary->plan;
    char text[PARAGRAPH_SIZE] = "";
    if (!plan->has_verdict || plan->has_subset)
        string_append_format(text, sizeof text, "%s",
                             plan->has_subset ? "the checks that selftest did not select"
                                              : "the counters (no selftest finished in this plan)");
    for (const struct summary_group *group = plan->skips.groups; group < plan->skips.groups + plan->skips.count;
         group++) {
        size_t count = count_names(group->names);
        string_append_format(text, sizeof text, "%s%.*s", *text ? "; " : "",
                             (int)(count > 2 ? strcspn(group->names, ",") : strlen(group->names)), group->names);
        if (count > 2)
            string_append_format(text, sizeof text, " and %s%zu more",
                                 group->names[strlen(group->names) - 1] == '.' ? "at least " : "", count - 1);
        string_append_format(text, sizeof text, " (%s)", group->cause);
    }
    string_append_format(text, sizeof text, "%s%s", *plan->skips.other_names ? "; " : "", plan->skips.other_names);
    if (plan->has_partial_trust)
        add_paragraph(layout, SUMMARY_WARNING, "Trust",
                      plan->has_no_trust ? "none: no counter can be trusted on at least one core"
                                         : "partial: only the counters and events that passed can be trusted",
                      2);
    add_paragraph(layout, SUMMARY_WARNING, "Known fail", plan->known_names, 1);
    add_paragraph(layout, SUMMARY_WARNING, "Not tested", text, SKIP_ROWS);
}

static void add_results(struct layout *layout)
{
    const struct summary_plan *plan = &layout->summary->plan;
    size_t count = 0;
    for (; count < MIN(plan->result_count, (size_t)SUMMARY_RESULTS_MAX); count++) {
        /* A truncated result could lose its digits or its caveat. */
        size_t row_count = strlen(plan->results[count]) > layout->width - LABEL_WIDTH ? 3 : 1;
        if (count_free_rows(layout) < row_count)
            break;
        add_paragraph(layout, SUMMARY_PLAIN, count ? "" : "Results", plan->results[count], row_count);
    }
    char text[SUMMARY_TEXT_SIZE] = "";
    if (count && count < plan->result_count)
        string_append_format(text, sizeof text, "and %zu more", plan->result_count - count);
    add_paragraph(layout, SUMMARY_PLAIN, "", text, 1);
}

static void add_measurements(struct layout *layout)
{
    const struct summary *summary = layout->summary;
    bool is_simulated = summary->is_emulated || strcmp(summary->pmu, "simulated") == 0, has_figures = false;
    char text[SUMMARY_TEXT_SIZE];
    const char *label;
    for (size_t i = 0; (label = summary_format_figures(&summary->plan, i, text)); i++) {
        if (*text && is_simulated && !has_figures)
            add_paragraph(layout, SUMMARY_WARNING, "Figures", "simulated: they describe no real CPU", 1);
        has_figures |= *text;
        add_paragraph(layout, SUMMARY_PLAIN, label, text, 2);
    }
    if (!summary->plan.is_default || !has_figures)
        add_results(layout);
}

/* Returns the number of rows that `add_section` would take. */
static size_t measure_section(struct layout *layout, void (*add_section)(struct layout *layout))
{
    size_t previous_count = layout->lines->count;
    add_section(layout);
    size_t row_count = layout->lines->count - previous_count;
    layout->lines->count = previous_count;
    return row_count;
}

/* Failures take precedence over measurements, which are omitted rather than truncated. */
void summary_format_lines(const struct summary *summary, size_t width, struct summary_lines *lines)
{
    struct layout layout = { summary, lines, MIN(MAX(width, (size_t)SUMMARY_WIDTH_MIN), (size_t)SUMMARY_WIDTH_MAX),
                             SUMMARY_ROWS_MAX };
    lines->count = 0;
    add_header(&layout);
    layout.row_limit = SUMMARY_ROWS_MAX - 1 - measure_section(&layout, add_untested);
    add_failures(&layout);
    layout.row_limit = SUMMARY_ROWS_MAX;
    add_untested(&layout);
    if (measure_section(&layout, add_measurements) < count_free_rows(&layout))
        add_measurements(&layout);
    add_paragraph(&layout, SUMMARY_WARNING, "Note", summary->plan.notes, MIN(count_free_rows(&layout) - 1, (size_t)2));
    add_paragraph(&layout, SUMMARY_PLAIN, "Log", summary->log, 1);
}
