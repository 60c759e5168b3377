#include "lib/log/summary_figures.h"

#include "lib/log/display_row.h"
#include "lib/text/number.h"
#include "lib/text/string_utils.h"

enum figure_line { LINE_FREQUENCY, LINE_INSTRUCTIONS, LINE_CACHES, LINE_LOADS, LINE_PIPELINE };

static const char *const line_labels[] = { "Frequency", "Latency", "Caches", "Loads", "Pipeline" };

static const struct figure {
    enum figure_line line;
    const char *name, *label; /* `name` is of a kernel in LINE_INSTRUCTIONS, and otherwise of a conclusion. */
} figures[] = {
    { LINE_FREQUENCY, "", "core" },
    { LINE_INSTRUCTIONS, "add_latency", "add" },
    { LINE_INSTRUCTIONS, "imul_latency", "imul" },
    { LINE_INSTRUCTIONS, "div_latency", "div" },
    { LINE_INSTRUCTIONS, "mulsd_latency", "mulsd" },
    { LINE_INSTRUCTIONS, "vfmadd231pd_ymm_latency", "FMA" },
    { LINE_INSTRUCTIONS, "load_latency", "load" },
    { LINE_INSTRUCTIONS, "lock_add_latency", "lock add" },
    { LINE_CACHES, "l1_size", "L1" },
    { LINE_CACHES, "l2_size", "L2" },
    { LINE_CACHES, "l3_size", "L3" },
    { LINE_LOADS, "l1_latency", "L1" },
    { LINE_LOADS, "l2_latency", "L2" },
    { LINE_LOADS, "l3_latency", "L3" },
    { LINE_LOADS, "memory_latency", "memory" },
    { LINE_PIPELINE, "issue_width", "width" },
    { LINE_PIPELINE, "reorder_buffer", "reorder buffer" },
    { LINE_PIPELINE, "mispredict_penalty", "mispredict" },
};
static_assert(ARRAY_LENGTH(figures) <= SUMMARY_FIGURES_MAX);

static bool has_value(const struct record *record, const char *key, const char *value)
{
    return strcmp(record_get_or_default(record, key, ""), value) == 0;
}

enum { CAVEAT_SIZE = 64 };

/* Formats every flag of a result, as in " (unstable, drifting)". */
static void format_caveat(char caveat[CAVEAT_SIZE], const struct record *record)
{
    static const struct {
        const char *key, *value, *label;
    } flags[] = {
        { "stable", "false", "unstable" },
        { "drift", "true", "drifting" },
        { "unverified", "true", "unverified" },
        { "sibling", "busy", "busy sibling" },
    };
    *caveat = '\0';
    for (size_t i = 0; i < ARRAY_LENGTH(flags); i++)
        if (has_value(record, flags[i].key, flags[i].value))
            string_append_format(caveat, CAVEAT_SIZE, "%s%s", *caveat ? ", " : " (", flags[i].label);
    if (*caveat)
        string_append_format(caveat, CAVEAT_SIZE, ")");
}

/* The first value of a figure is kept. It has one decimal below 100, and none from there. */
static void set_figure(struct summary_plan *plan, size_t index, double value, const char *unit, const char *caveat)
{
    char digits[NUMBER_STRING_SIZE];
    double scale = value < 100 ? 10 : 1;
    if (!*plan->figures[index] && value > 0 && value < 1e15 &&
        number_format_real(digits, (double)(uint64_t)(value * scale + 0.5) / scale))
        string_append_format(plan->figures[index], sizeof plan->figures[index], "%s%s%s%s", digits, *unit ? " " : "",
                             unit, caveat);
}

static void add_conclusion_figure(struct summary_plan *plan, size_t index, const struct record *record, double value)
{
    const char *unit = record_get_or_default(record, "unit", "");
    if (strcmp(unit, "bytes") == 0) {
        unit = value < MIB ? "KiB" : "MiB";
        value /= value < MIB ? KIB : MIB;
    } else if (strcmp(figures[index].name, "memory_latency") == 0 && record_get_real(record, "ns", &value)) {
        unit = "ns";
    } else if (strcmp(unit, "instructions/cycle") == 0 || strcmp(unit, "entries") == 0) {
        unit = "";
    }
    set_figure(plan, index, value, unit, "");
}

static void add_first_result(struct summary_plan *plan, const struct record *record)
{
    struct display_row row;
    if (plan->result_count++ >= SUMMARY_RESULTS_MAX || !display_build_row(&row, record, SUMMARY_WIDTH_MAX))
        return;
    char *text = plan->results[plan->result_count - 1];
    const char *unit = row.cells[RESULT_UNIT].text, *conditions = strcmp(row.conditions, "cpu 0") ? row.conditions : "";
    string_append_format(text, SUMMARY_TEXT_SIZE, "%.64s %.48s: %s%.32s%s%.24s", row.cells[RESULT_KERNEL].text,
                         row.cells[RESULT_EVENT].text, row.quantities->is_approximate ? "~" : "",
                         row.cells[RESULT_VALUE].text, *unit ? " " : "", strcmp(unit, "µs") ? unit : "us");
    if (*row.notes || *conditions)
        string_append_format(text, SUMMARY_TEXT_SIZE, " (%s%s%s)", row.notes, *row.notes && *conditions ? ", " : "",
                             conditions);
}

/* The figures describe one core and one node. A field that the record lacks, as in older logs, matches any value. */
static bool match_figure_origin(struct summary_plan *plan, const struct record *record)
{
    static const char *const keys[] = { "cpu", "core_type", "node" };
    static_assert(ARRAY_LENGTH(keys) == ARRAY_LENGTH(plan->figure_origin));
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
        const char *origin = plan->figure_origin[i];
        if (*origin && strcmp(origin, record_get_or_default(record, keys[i], origin)) != 0)
            return false;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++)
        if (!*plan->figure_origin[i])
            string_append_format(plan->figure_origin[i], sizeof plan->figure_origin[i], "%s",
                                 record_get_or_default(record, keys[i], ""));
    return true;
}

/* Discards the latencies of another plan line, whose options are unknown. */
static void select_latency_line(struct summary_plan *plan, const struct record *record)
{
    if (plan->is_default || has_value(record, "line", plan->latency_line))
        return;
    *plan->latency_line = '\0';
    string_append_format(plan->latency_line, sizeof plan->latency_line, "%s",
                         record_get_or_default(record, "line", ""));
    for (size_t i = 0; i < ARRAY_LENGTH(figures); i++)
        if (figures[i].line == LINE_INSTRUCTIONS)
            *plan->figures[i] = '\0';
}

/* The first conclusion selects the core, the node and the plan line of the figures. */
static void add_first_conclusion(struct summary_plan *plan, const struct record *record)
{
    plan->has_conclusion = true;
    if (!match_figure_origin(plan, record)) {
        memset(plan->figures, 0, sizeof plan->figures);
        memset(plan->figure_origin, 0, sizeof plan->figure_origin);
        match_figure_origin(plan, record);
    }
    select_latency_line(plan, record);
}

static void add_result_figures(struct summary_plan *plan, const struct record *record, double cycles)
{
    char caveat[CAVEAT_SIZE];
    double mhz;
    format_caveat(caveat, record);
    if (!*caveat && record_get_real(record, "mhz", &mhz))
        set_figure(plan, 0, mhz, "MHz", "");
    if (!plan->has_conclusion)
        select_latency_line(plan, record);
    /* A --cold result has no `unroll`. */
    if (!plan->is_default && (!has_value(record, "line", plan->latency_line) || !record_get_value(record, "unroll")))
        return;
    const char *kernel = record_get_or_default(record, "kernel", "");
    for (size_t i = 0; i < ARRAY_LENGTH(figures); i++)
        if (figures[i].line == LINE_INSTRUCTIONS && record_is_same_name(kernel, figures[i].name))
            set_figure(plan, i, cycles, "", caveat);
}

void summary_add_measurement(struct summary_plan *plan, const struct record *record)
{
    bool is_result = record_has_type(record, "result"), is_estimated = has_value(record, "event", "cycles-estimated");
    double value;
    if (!is_result && !plan->has_conclusion)
        add_first_conclusion(plan, record);
    if (!record_get_real(record, "value", &value))
        return;
    plan->measurement_count++;
    plan->unstable_count += has_value(record, "stable", "false");
    if (is_result)
        add_first_result(plan, record);
    if ((is_result && !is_estimated && !has_value(record, "event", "cycles")) || !match_figure_origin(plan, record))
        return;
    plan->has_estimated_cycles |= is_estimated;
    if (is_result)
        add_result_figures(plan, record, value);
    for (size_t i = 1; !is_result && i < ARRAY_LENGTH(figures); i++)
        if (figures[i].line != LINE_INSTRUCTIONS && has_value(record, "name", figures[i].name))
            add_conclusion_figure(plan, i, record, value);
}

const char *summary_format_figures(const struct summary_plan *plan, size_t index, char text[SUMMARY_TEXT_SIZE])
{
    *text = '\0';
    if (index >= ARRAY_LENGTH(line_labels))
        return nullptr;
    /* Outside a survey of the core, a latency kernel may have run under options such as --cold. */
    if (index == LINE_INSTRUCTIONS && !plan->is_default && !plan->has_conclusion)
        return line_labels[index];
    for (size_t i = 0; i < ARRAY_LENGTH(figures); i++)
        if (figures[i].line == index && *plan->figures[i])
            string_append_format(text, SUMMARY_TEXT_SIZE, "%s%s %s", *text ? ", " : "", figures[i].label,
                                 plan->figures[i]);
    if (*text && index == LINE_INSTRUCTIONS)
        string_append_format(text, SUMMARY_TEXT_SIZE, " cycles");
    if (index == LINE_FREQUENCY && plan->has_estimated_cycles) {
        bool has_frequency = *text;
        string_append_format(text, SUMMARY_TEXT_SIZE, "%sestimated from time, not counted",
                             has_frequency ? "; cycles are " : "");
        return has_frequency ? line_labels[index] : "Cycles";
    }
    return line_labels[index];
}
