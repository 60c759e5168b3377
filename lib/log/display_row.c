#include "lib/log/display_row.h"

#include "lib/text/string_utils.h"

enum { WIDE_LAYOUT_WIDTH_MIN = 110 }; /* Minimum line width for wide_width to apply. */

enum display_role { ROLE_NOTE, ROLE_LEFT, ROLE_RIGHT, ROLE_CONDITION, ROLE_REMOTE, ROLE_HIDDEN };

/* How one field is shown. A layout lists its columns first; a field that it does not name is a note. */
struct display_field_format {
    const char *key;
    enum display_role role;
    uint8_t narrow_width, wide_width; /* Column widths below and from WIDE_LAYOUT_WIDTH_MIN. */
    const char *default_value;        /* A note with this value is left out. */
    const char *flag_label;           /* Replaces a note with any other value. */
};

#define COLUMN(name, alignment, narrow, wide)                                                                          \
    { .key = (name), .role = (alignment), .narrow_width = (narrow), .wide_width = (wide) }
#define NOTE_UNLESS(name, value) { .key = (name), .default_value = (value) }
#define NODE_CONDITION           { .key = "node", .role = ROLE_CONDITION, .default_value = "0" }
#define FIELD_ROLE(name, kind)   { .key = (name), .role = (kind) }

/* The widths of these columns are computed from the values. */
static const struct display_field_format result_formats[] = {
    [RESULT_KERNEL] = COLUMN("kernel", ROLE_LEFT, 1, 1),
    [RESULT_EVENT] = COLUMN("event", ROLE_LEFT, 1, 1),
    [RESULT_VALUE] = COLUMN("value", ROLE_RIGHT, 1, 1),
    [RESULT_UNCERTAINTY] = COLUMN("uncertainty", ROLE_RIGHT, 1, 1),
    [RESULT_UNIT] = COLUMN("unit", ROLE_LEFT, 1, 1),
    [RESULT_TIME] = COLUMN("ns", ROLE_RIGHT, 1, 1),
    FIELD_ROLE("region", ROLE_HIDDEN),
    FIELD_ROLE("range", ROLE_HIDDEN),
    FIELD_ROLE("per_operation", ROLE_HIDDEN),
    FIELD_ROLE("operations", ROLE_HIDDEN),
    FIELD_ROLE("expected", ROLE_HIDDEN),
    FIELD_ROLE("spread", ROLE_HIDDEN),
    FIELD_ROLE("min", ROLE_HIDDEN),
    FIELD_ROLE("max", ROLE_HIDDEN),
    FIELD_ROLE("pauses", ROLE_HIDDEN),
    FIELD_ROLE("samples", ROLE_HIDDEN),
    FIELD_ROLE("discarded", ROLE_HIDDEN),
    { .key = "stable", .default_value = "true", .flag_label = "unstable" },
    FIELD_ROLE("smi", ROLE_HIDDEN),
    FIELD_ROLE("sibling", ROLE_HIDDEN),
    FIELD_ROLE("window", ROLE_HIDDEN),
    FIELD_ROLE("unroll", ROLE_HIDDEN),
    FIELD_ROLE("loop", ROLE_HIDDEN),
    { .key = "ring", .role = ROLE_CONDITION, .default_value = "0" },
    FIELD_ROLE("cpu", ROLE_CONDITION),
    FIELD_ROLE("core_type", ROLE_CONDITION),
    NODE_CONDITION,
    FIELD_ROLE("remote", ROLE_REMOTE),
    FIELD_ROLE("line", ROLE_HIDDEN),
    FIELD_ROLE("mhz", ROLE_HIDDEN),
    FIELD_ROLE("pass", ROLE_HIDDEN),
    FIELD_ROLE("counter", ROLE_HIDDEN),
    { .key = "unverified", .default_value = "false", .flag_label = "unverified" },
    NOTE_UNLESS("drift", "false"),
};

static const struct display_field_format check_formats[] = {
    COLUMN("verdict", ROLE_LEFT, 7, 7),  COLUMN("name", ROLE_LEFT, 34, 40), COLUMN("expected", ROLE_RIGHT, 18, 22),
    COLUMN("seen", ROLE_RIGHT, 16, 18),  FIELD_ROLE("cpu", ROLE_CONDITION), FIELD_ROLE("cpu_list", ROLE_HIDDEN),
    FIELD_ROLE("counters", ROLE_HIDDEN),
};

static const struct display_field_format point_formats[] = {
    COLUMN("study", ROLE_LEFT, 22, 26),  COLUMN("series", ROLE_LEFT, 10, 16),     COLUMN("x", ROLE_RIGHT, 7, 9),
    COLUMN("x_unit", ROLE_LEFT, 13, 13), COLUMN("value", ROLE_RIGHT, 7, 9),       FIELD_ROLE("ns", ROLE_HIDDEN),
    FIELD_ROLE("per_ns", ROLE_HIDDEN),   FIELD_ROLE("core_type", ROLE_CONDITION), NODE_CONDITION,
    FIELD_ROLE("remote", ROLE_REMOTE),   FIELD_ROLE("event", ROLE_CONDITION),     FIELD_ROLE("unit", ROLE_CONDITION),
    FIELD_ROLE("cpu", ROLE_CONDITION),
};

static const struct display_field_format conclusion_formats[] = {
    COLUMN("study", ROLE_LEFT, 22, 26),      COLUMN("name", ROLE_LEFT, 20, 22),
    COLUMN("value", ROLE_RIGHT, 7, 9),       COLUMN("unit", ROLE_LEFT, 7, 18),
    FIELD_ROLE("ns", ROLE_HIDDEN),           FIELD_ROLE("per_ns", ROLE_HIDDEN),
    FIELD_ROLE("core_type", ROLE_CONDITION), NODE_CONDITION,
    FIELD_ROLE("remote", ROLE_REMOTE),       FIELD_ROLE("line", ROLE_HIDDEN),
    FIELD_ROLE("exceeded_at", ROLE_HIDDEN),  FIELD_ROLE("cpuid", ROLE_HIDDEN),
    FIELD_ROLE("event", ROLE_HIDDEN),        FIELD_ROLE("cpu", ROLE_CONDITION),
};

static const struct display_field_format pair_formats[] = {
    COLUMN("study", ROLE_LEFT, 22, 26), COLUMN("from", ROLE_RIGHT, 4, 4), COLUMN("to", ROLE_RIGHT, 4, 4),
    COLUMN("value", ROLE_RIGHT, 7, 9),  COLUMN("unit", ROLE_LEFT, 5, 5),
};

static const struct display_field_format change_formats[] = {
    COLUMN("kernel", ROLE_LEFT, 22, 26),      COLUMN("event", ROLE_LEFT, 16, 22),  COLUMN("old", ROLE_RIGHT, 10, 13),
    COLUMN("new", ROLE_RIGHT, 10, 13),        COLUMN("percent", ROLE_RIGHT, 8, 9), COLUMN("spread", ROLE_RIGHT, 8, 9),
    COLUMN("uncertainty", ROLE_RIGHT, 8, 11),
};

static const struct display_field_format check_change_formats[] = { COLUMN("name", ROLE_LEFT, 42, 48),
                                                                    COLUMN("old", ROLE_LEFT, 7, 7),
                                                                    COLUMN("new", ROLE_LEFT, 7, 7) };

static const struct display_field_format freq_formats[] = {
    COLUMN("cpu", ROLE_RIGHT, 4, 4),       COLUMN("interval", ROLE_RIGHT, 8, 8),
    COLUMN("avg_mhz", ROLE_RIGHT, 10, 10), COLUMN("busy_percent", ROLE_RIGHT, 12, 12),
    COLUMN("bzy_mhz", ROLE_RIGHT, 10, 10), COLUMN("tsc_mhz", ROLE_RIGHT, 10, 10),
    COLUMN("ipc", ROLE_RIGHT, 9, 9),       FIELD_ROLE("ms", ROLE_HIDDEN),
    NOTE_UNLESS("throttled", "false"),
};

static const struct display_field_format llc_formats[] = {
    COLUMN("cpu", ROLE_RIGHT, 4, 4),
    COLUMN("interval", ROLE_RIGHT, 8, 8),
    COLUMN("references", ROLE_RIGHT, 13, 13),
    COLUMN("misses", ROLE_RIGHT, 13, 13),
    COLUMN("hit_percent", ROLE_RIGHT, 11, 11),
    COLUMN("miss_latency", ROLE_RIGHT, 12, 12),
    COLUMN("latency_unit", ROLE_LEFT, 12, 12),
    FIELD_ROLE("ms", ROLE_HIDDEN),
    NOTE_UNLESS("scope", "core"),
};

static const struct display_field_format kernel_formats[] = {
    COLUMN("name", ROLE_LEFT, 26, 32),   FIELD_ROLE("group", ROLE_CONDITION), FIELD_ROLE("instructions", ROLE_HIDDEN),
    FIELD_ROLE("branches", ROLE_HIDDEN), FIELD_ROLE("summary", ROLE_HIDDEN),
};
static const struct display_field_format event_formats[] = { COLUMN("name", ROLE_LEFT, 44, 52),
                                                             COLUMN("config", ROLE_RIGHT, 12, 14),
                                                             COLUMN("counters", ROLE_LEFT, 16, 16) };

struct display_layout {
    const char *type;
    const struct display_field_format *formats;
    size_t count;
    void (*format_values)(struct display_row *row, const struct record *record, size_t width); /* Optional. */
};

static const char message_types[] = "info progress verdict control range comparison mismatch";

static bool is_message_field(const struct record_field *field)
{
    return record_is_same_name(field->key, "message") || record_is_same_name(field->key, "text");
}

static char *append_separator(const char *start, char *out)
{
    return out == start ? out : stpcpy(out, ", ");
}

static char *append_field(const char *start, char *out, const struct record_field *field)
{
    out = append_separator(start, out);
    if (is_message_field(field))
        return stpcpy(out, field->value);
    out = stpcpy(out, field->key);
    if (field->kind == RECORD_BOOLEAN && *field->value == 't')
        return out;
    *out++ = ' ';
    return stpcpy(out, field->kind == RECORD_BOOLEAN ? "no" : field->value);
}

char *display_format_fields(char text[DISPLAY_TEXT_SIZE], const struct record *record, const char *excluded_keys)
{
    const struct record_field *message = nullptr;
    char *out = stpcpy(text, "");
    for (const struct record_field *field = record->fields; field < record->fields + record->field_count; field++) {
        if (*excluded_keys && string_find_token(excluded_keys, field->key) >= 0)
            continue;
        if (!message && is_message_field(field))
            message = field;
        else
            out = append_field(text, out, field);
    }
    return message ? stpcpy(out == text ? out : stpcpy(out, ": "), message->value) : out;
}

/* Fields are usually in layout order, so the search resumes at *next, after the previous match. */
static const struct display_field_format *find_field_format(const struct display_layout *layout, const char *key,
                                                            size_t *next)
{
    for (size_t remaining = layout->count; remaining--;) {
        const struct display_field_format *format = &layout->formats[*next];
        *next = *next + 1 == layout->count ? 0 : *next + 1;
        if (record_is_same_name(format->key, key))
            return format;
    }
    return nullptr;
}

/* The last column is dropped if the record has no `uncertainty`. On a narrow screen it replaces `spread`. */
static void fit_uncertainty_column(struct display_row *row, const struct record *, size_t width)
{
    struct display_cell *last = &row->cells[row->count - 1];
    if (*last->text && width >= WIDE_LAYOUT_WIDTH_MIN)
        return;
    if (*last->text)
        last[-1] = (struct display_cell){ "+/-", last->text, last->width, true };
    row->count--;
}

static bool has_busy_sibling(const struct record *record)
{
    return record_is_same_name(record_get_or_default(record, "sibling", ""), "busy");
}

static const char *get_unstable_label(const struct record *record)
{
    return has_busy_sibling(record) ? "unstable (busy sibling)" : "unstable";
}

static void append_note(char *notes, const char *label, const char *value, const char *unit)
{
    char *out = stpcpy(stpcpy(append_separator(notes, notes + strlen(notes)), label), value);
    if (*unit)
        stpcpy(stpcpy(out, " "), unit);
}

/* Adds the field `key`, if present, to the notes. */
static void append_quantity_note(struct display_row *row, const struct record *record, const char *key,
                                 const char *label, const char *unit)
{
    const char *value = record_get_value(record, key);
    if (!value)
        return;
    struct display_quantity quantity;
    display_format_quantity(&quantity, value, "", unit);
    append_note(row->notes, label, quantity.value, quantity.unit);
}

/* `unit` is nullptr if the row has no column for it. */
static void format_quantity_cells(struct display_quantity *quantity, struct display_cell *value,
                                  const char *uncertainty, struct display_cell *unit)
{
    display_format_quantity(quantity, value->text, uncertainty, unit ? unit->text : "");
    value->text = quantity->value;
    if (unit)
        unit->text = *quantity->value ? quantity->unit : "";
}

/* Converts the uncertainty of `value` to that of `derived`, which is a multiple of it. */
static const char *scale_uncertainty(char buffer[DISPLAY_NUMBER_SIZE], const char *uncertainty,
                                     const struct record *record, const char *derived_key)
{
    double value, derived;
    if (!*uncertainty || !record_get_real(record, "value", &value) || !record_get_real(record, derived_key, &derived) ||
        value == 0)
        return "";
    return display_scale_number(buffer, uncertainty, derived / value);
}

static void format_result_values(struct display_row *row, const struct record *record, size_t)
{
    struct display_cell *cells = row->cells, *time = &cells[RESULT_TIME];
    const char *uncertainty = cells[RESULT_UNCERTAINTY].text;
    const char *part = record_get_or_default(record, "region", record_get_value(record, "range"));
    const char *expected = record_get_value(record, "expected");
    const char *per_operation = record_get_value(record, "per_operation");
    char *label_end = row->label;
    double operations;
    if (record_get_real(record, "operations", &operations) && operations > 0) { /* A time, shown as the cycles are. */
        row->is_per_operation = true;
        time->text = "";
        cells[RESULT_VALUE].text =
            display_scale_number(row->numbers[RESULT_VALUE], cells[RESULT_VALUE].text, 1 / operations);
        uncertainty = display_scale_number(row->numbers[RESULT_UNCERTAINTY], uncertainty, 1 / operations);
        cells[RESULT_UNIT].text =
            record_is_same_name(cells[RESULT_UNIT].text, "ticks") ? "ticks/instruction" : "ref cycles/instruction";
    }
    if (part) {
        label_end = stpcpy(stpcpy(stpcpy(row->label, cells[RESULT_KERNEL].text), "@"), part) + 1;
        cells[RESULT_KERNEL].text = row->label;
    }
    if (*time->text) {
        const char *time_uncertainty = scale_uncertainty(row->numbers[RESULT_TIME], uncertainty, record, "ns");
        struct display_quantity quantity;
        display_format_quantity(&quantity, time->text,
                                record_is_same_name(time_uncertainty, "0") ? "" : time_uncertainty, "ns");
        stpcpy(stpcpy(stpcpy(label_end, quantity.value), " "), quantity.unit);
        time->text = label_end;
    }
    time->heading = "time";
    if (expected && strcmp(expected, cells[RESULT_VALUE].text) != 0)
        append_quantity_note(row, record, "expected", "expected ", "");
    if (!*uncertainty && !record_is_same_name(record_get_or_default(record, "spread", "0"), "0"))
        append_quantity_note(row, record, "spread", "spread ", "");
    else if (!*uncertainty)
        uncertainty = "0";
    if (has_busy_sibling(record) && !record_is_same_name(record_get_or_default(record, "stable", ""), "false"))
        append_note(row->conditions, "sibling busy", "", "");
    if (per_operation) {
        row->is_per_operation = true;
        uncertainty = scale_uncertainty(row->numbers[RESULT_UNCERTAINTY], uncertainty, record, "per_operation");
        cells[RESULT_VALUE].text = per_operation;
        cells[RESULT_UNIT].text = "cycles/instruction";
    }
    format_quantity_cells(row->quantities, &cells[RESULT_VALUE], uncertainty, &cells[RESULT_UNIT]);
    cells[RESULT_UNCERTAINTY] = (struct display_cell){ "+/-", row->quantities->uncertainty, 1, true };
}

static void append_time_notes(struct display_row *row, const struct record *record)
{
    bool is_bandwidth = string_has_prefix(record_get_or_default(record, "unit", ""), "bytes/");
    append_quantity_note(row, record, "ns", "", "ns");
    append_quantity_note(row, record, "per_ns", "", is_bandwidth ? "GB/s" : "per ns");
}

static void format_point_values(struct display_row *row, const struct record *record, size_t)
{
    enum { X = 2, X_UNIT, VALUE };
    format_quantity_cells(&row->quantities[0], &row->cells[X], "", &row->cells[X_UNIT]);
    format_quantity_cells(&row->quantities[1], &row->cells[VALUE], "", nullptr);
    row->cells[X_UNIT].heading = "";
    append_time_notes(row, record);
}

static void format_conclusion_values(struct display_row *row, const struct record *record, size_t)
{
    enum { VALUE = 2, UNIT };
    const char *unit = record_is_same_name(row->cells[UNIT].text, "bytes") ? "bytes" : "";
    format_quantity_cells(row->quantities, &row->cells[VALUE], "", &row->cells[UNIT]);
    append_time_notes(row, record);
    append_quantity_note(row, record, "cpuid", "CPUID ", unit);
    append_quantity_note(row, record, "exceeded_at", "exceeded at ", unit);
    if (record_is_same_name(record_get_or_default(record, "event", ""), "cycles-estimated"))
        append_note(row->notes, "estimated cycles", "", "");
}

static void format_pair_values(struct display_row *row, const struct record *, size_t)
{
    enum { VALUE = 3, UNIT };
    format_quantity_cells(row->quantities, &row->cells[VALUE], "", &row->cells[UNIT]);
}

static void format_kernel_notes(struct display_row *row, const struct record *record, size_t width)
{
    const char *summary = record_get_value(record, "summary");
    if (summary)
        append_note(row->notes, "", summary, "");
    if (width >= WIDE_LAYOUT_WIDTH_MIN) {
        append_quantity_note(row, record, "instructions", "instructions ", "");
        append_quantity_note(row, record, "branches", "branches ", "");
    }
}

static void format_check_values(struct display_row *row, const struct record *record, size_t)
{
    const char *counters = record_get_value(record, "counters");
    if (counters && !record_is_same_name(row->cells->text, "pass"))
        append_note(row->notes, "counters ", counters, "");
    const char *cpu_list = record_get_value(record, "cpu_list");
    if (cpu_list)
        stpcpy(stpcpy(row->conditions, "cpus "), cpu_list);
}

#define LAYOUT(name, function) { #name, name##_formats, ARRAY_LENGTH(name##_formats), function }
static const struct display_layout layouts[] = {
    LAYOUT(result, format_result_values),
    LAYOUT(check, format_check_values),
    LAYOUT(pair, format_pair_values),
    LAYOUT(point, format_point_values),
    LAYOUT(conclusion, format_conclusion_values),
    LAYOUT(change, fit_uncertainty_column),
    LAYOUT(kernel, format_kernel_notes),
    LAYOUT(event, nullptr),
    LAYOUT(freq, nullptr),
    LAYOUT(llc, nullptr),
    LAYOUT(check_change, nullptr),
};

/* Fractions have no uncertainty here, so they are rounded to four significant digits, except in a comparison. */
static void format_number_cells(struct display_row *row, bool rounds_fractions)
{
    for (size_t i = 0; i < row->count; i++) {
        struct display_cell *cell = &row->cells[i];
        if (cell->right_aligned)
            cell->text = display_format_number(row->numbers[i], cell->text, rounds_fractions);
    }
}

/* NODE_CONDITION omits node 0, which must be named if it is not the core's own. */
static char *append_remote_condition(const char *start, char *out, const struct record *record)
{
    bool is_node_omitted = record_is_same_name(record_get_or_default(record, "node", ""), "0");
    return stpcpy(append_separator(start, out), is_node_omitted ? "node 0, remote" : "remote");
}

static void apply_layout(struct display_row *row, const struct record *record, const struct display_layout *layout,
                         size_t width)
{
    for (size_t i = 0; i < layout->count; i++) {
        const struct display_field_format *format = &layout->formats[i];
        if (format->narrow_width)
            row->cells[row->count++] =
                (struct display_cell){ format->key, "",
                                       width < WIDE_LAYOUT_WIDTH_MIN ? format->narrow_width : format->wide_width,
                                       format->role == ROLE_RIGHT };
    }
    char *notes = row->notes;
    char *conditions = row->conditions;
    size_t next = 0;
    for (const struct record_field *field = record->fields; field < record->fields + record->field_count; field++) {
        const struct display_field_format *format = find_field_format(layout, field->key, &next);
        if (!format)
            notes = append_field(row->notes, notes, field);
        else if (format->narrow_width)
            row->cells[format - layout->formats].text = field->value;
        else if (format->role == ROLE_HIDDEN ||
                 (format->default_value && record_is_same_name(format->default_value, field->value)))
            continue;
        else if (format->role == ROLE_CONDITION)
            conditions = append_field(row->conditions, conditions, field);
        else if (format->role == ROLE_REMOTE)
            conditions = append_remote_condition(row->conditions, conditions, record);
        else if (!format->flag_label)
            notes = append_field(row->notes, notes, field);
        else {
            row->is_flagged = true;
            notes =
                stpcpy(append_separator(row->notes, notes),
                       record_is_same_name(format->key, "stable") ? get_unstable_label(record) : format->flag_label);
        }
    }
    if (layout->format_values)
        layout->format_values(row, record, width);
}

/* A record type without a layout gets a column for each field that fits in `width`. */
static void apply_default_layout(struct display_row *row, const struct record *record, size_t width)
{
    enum { NUMBER_WIDTH = 9, TEXT_WIDTH = 18, CPU_WIDTH = 4 };
    char *notes = row->notes;
    size_t used = 0;
    for (const struct record_field *field = record->fields; field < record->fields + record->field_count; field++) {
        bool is_cpu = record_is_same_name(field->key, "cpu"); /* A number, or "all". */
        bool is_text = field->kind == RECORD_STRING && !is_cpu;
        size_t minimum = is_cpu ? CPU_WIDTH : is_text ? TEXT_WIDTH : NUMBER_WIDTH;
        size_t cell_width = MAX(strlen(field->key), minimum);
        used += cell_width + 1;
        if (used <= width)
            row->cells[row->count++] = (struct display_cell){ field->key, field->value, cell_width, !is_text };
        else
            notes = append_field(row->notes, notes, field);
    }
}

static const char *get_redundant_keys(const struct record *record)
{
    const char *event = record_get_value(record, "event"), *message = record_get_or_default(record, "message", "");
    if (event && string_skip_prefix(&message, event) && *message == ':')
        return "event";
    return record_get_value(record, "cpu_list") ? "cpu" : "";
}

bool display_build_row(struct display_row *row, const struct record *record, size_t width)
{
    row->count = 0;
    row->notes[0] = row->conditions[0] = '\0';
    row->has_fixed_headings = row->is_flagged = row->is_per_operation = false;
    for (const struct display_layout *layout = layouts; layout < layouts + ARRAY_LENGTH(layouts); layout++) {
        if (record_has_type(record, layout->type)) {
            apply_layout(row, record, layout, width);
            row->has_fixed_headings = layout->formats != change_formats;
            if (layout->formats != result_formats && layout->formats != check_formats)
                format_number_cells(row, layout->formats != change_formats);
            return true;
        }
    }
    if (record_has_type(record, "start") || record_has_type(record, "plan"))
        return false;
    if (record_has_type(record, "machine") || record_has_type(record, "end"))
        return true;
    if (record_get_value(record, "message") || record_get_value(record, "text") ||
        string_find_token(message_types, record->type) >= 0)
        display_format_fields(row->notes, record, get_redundant_keys(record));
    else
        apply_default_layout(row, record, width);
    format_number_cells(row, true);
    return true;
}

void display_format_result_fields(char text[DISPLAY_TEXT_SIZE], const struct record *record)
{
    static const char *const first_keys[] = { "value", "unit", "expected", "spread", "uncertainty" };
    static const struct display_field_format note_formats[] = {
        NOTE_UNLESS("region", ""),        NOTE_UNLESS("range", ""),  NOTE_UNLESS("ns", ""),
        NOTE_UNLESS("per_operation", ""), NOTE_UNLESS("pauses", ""), NOTE_UNLESS("discarded", "0"),
    };
    static const struct display_layout note_layout = { "", note_formats, ARRAY_LENGTH(note_formats), nullptr };
    char *out = stpcpy(text, "");
    for (size_t i = 0; i < ARRAY_LENGTH(first_keys); i++) {
        const char *value = record_get_or_default(record, first_keys[i], "");
        out = *value ? append_field(text, out, &(struct record_field){ first_keys[i], value, RECORD_STRING }) : out;
    }
    size_t next = 0, next_note = 0;
    for (const struct record_field *field = record->fields; field < record->fields + record->field_count; field++) {
        const struct display_field_format *format = find_field_format(&note_layout, field->key, &next_note);
        format = format ? format : find_field_format(layouts, field->key, &next);
        if (format && (format->role != ROLE_NOTE || record_is_same_name(format->default_value, field->value)))
            continue;
        out = record_is_same_name(field->key, "stable")
                  ? stpcpy(append_separator(text, out), get_unstable_label(record))
                  : append_field(text, out, field);
    }
}
