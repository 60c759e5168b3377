#include "tools/pmuboot/report/result_grid.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <strings.h>

#include "lib/text/string_utils.h"
#include "tools/pmuboot/os/memory.h"

/* A logged value. The grid owns its strings. */
struct grid_value {
    const char *kernel, *event, *unit, *qualifier, *cpu;
    bool is_result, match_by_line;
    double operations;
    struct grid_cell cell;
};

static int compare_strings(const void *left, const void *right)
{
    return strcmp(left, right);
}

static const char *intern_string(void **set, const char *string)
{
    const char **found = tfind(string, set, compare_strings);
    if (!found)
        found = check_allocation(tsearch(xstrdup(string), set, compare_strings));
    return *found;
}

/* Event names ignore case, as they do in commands. */
static int compare_rows(const void *left, const void *right)
{
    const struct grid_row *a = left, *b = right;
    int order = strcmp(a->kernel, b->kernel);
    order = order ? order : strcasecmp(a->event, b->event);
    order = order ? order : strcmp(a->qualifier, b->qualifier);
    return order ? order : strcmp(a->unit, b->unit);
}

static struct grid_row *add_row(struct result_grid *grid, const struct grid_row *key)
{
    struct grid_row *row = xzalloc(sizeof *row);
    *row = *key;
    row->qualifier = intern_string(&grid->strings, key->qualifier);
    grid->rows = grow_array(grid->rows, grid->row_count, sizeof *grid->rows);
    grid->rows[grid->row_count++] = row;
    return row;
}

static struct grid_row *find_or_add_row(struct result_grid *grid, void **tree, size_t column,
                                        const struct grid_row *key)
{
    struct grid_row **found = tfind(key, tree, compare_rows);
    if (!found)
        found = check_allocation(tsearch(add_row(grid, key), tree, compare_rows));
    struct grid_row *first = *found;
    if (!grid_find_cell(first, column))
        return first->last_filled = first;
    if (!first->last_filled->next_duplicate)
        first->last_filled->next_duplicate = add_row(grid, key);
    return first->last_filled = first->last_filled->next_duplicate;
}

/* A string field that looks numeric, such as 007, is not a valid JSON number. */
static bool has_number_field(const struct record *record, const char *key)
{
    const char *value = record_get_value(record, key);
    for (size_t i = 0; i < record->field_count; i++)
        if (record->fields[i].value == value)
            return record->fields[i].kind == RECORD_NUMBER;
    return false;
}

static bool has_flag(const struct record *record, const char *key)
{
    return strcmp(record_get_or_default(record, key, "false"), "false") != 0;
}

static void append_qualifier(char qualifier[RECORD_STRING_MAX], const char *key, const char *value)
{
    if (value && *value && strcmp(value, "0") != 0)
        string_append_format(qualifier, RECORD_STRING_MAX, "%s%s %s", *qualifier ? ", " : "", key, value);
}

static const char *intern_field(struct result_grid *grid, const struct record *record, const char *key)
{
    return intern_string(&grid->strings, record_get_or_default(record, key, ""));
}

static double get_real_or_default(const struct record *record, const char *key, double fallback)
{
    double value;
    return record_get_real(record, key, &value) ? value : fallback;
}

static bool is_stable_result(const struct record *result)
{
    return strcmp(record_get_or_default(result, "stable", ""), "false") != 0;
}

/* A log that predates `uncertainty` gets an estimate from its other fields. */
static double get_uncertainty(const struct record *result)
{
    /* For normal samples, sigma is spread / 1.349 and a median's standard error is 1.253 sigma / sqrt(samples). 95 % of
     * differences between two medians are within 1.96 sqrt(2) standard errors. */
    constexpr double spread_factor = 2.6;
    /* Samples that did not converge are correlated, so a quarter of them count as independent. */
    double independent_samples = get_real_or_default(result, "samples", 1) / (is_stable_result(result) ? 1 : 4);
    double spread = get_real_or_default(result, "spread", 0);
    /* The samples of one run do not show the variation between runs, and `stable` promised no better than 1 %. */
    double minimum = fabs(get_real_or_default(result, "value", 0)) / 100;
    double estimate = fmin(spread, fmax(minimum, spread_factor * spread / sqrt(independent_samples)));
    double range = get_real_or_default(result, "max", INFINITY) - get_real_or_default(result, "min", 0);
    return fmax(0, get_real_or_default(result, "uncertainty", fmin(estimate, range)));
}

/* Older logs give `flops` no unit. */
static const char *get_unit(const struct record *record)
{
    bool is_flops = strcasecmp(record_get_or_default(record, "event", ""), "flops") == 0;
    return record_get_or_default(record, "unit", is_flops ? "SSE and AVX operations" : "");
}

static double get_operation_count(const struct record *record)
{
    double per_operation = get_real_or_default(record, "per_operation", 0);
    return per_operation > 0 ? round(get_real_or_default(record, "value", 0) / per_operation)
                             : get_real_or_default(record, "operations", 0);
}

static struct grid_cell make_cell(struct result_grid *grid, size_t column, const struct record *record)
{
    return (struct grid_cell){
        .column = column,
        .value = xstrdup(record_get_value(record, "value")),
        .line = intern_field(grid, record, "line"),
        .core_type = intern_field(grid, record, "core_type"),
        .spread = get_real_or_default(record, "spread", 0),
        .uncertainty = get_uncertainty(record),
        .mhz = get_real_or_default(record, "mhz", 0),
        .stable = is_stable_result(record),
        .sibling_busy = strcmp(record_get_or_default(record, "sibling", ""), "busy") == 0,
        .flagged = !is_stable_result(record) || has_flag(record, "unverified") || has_flag(record, "drift") ||
                   has_flag(record, "errata"),
    };
}

bool grid_add_record(struct result_grid *grid, size_t column, const struct record *record)
{
    static const char *const qualifier_keys[] = { "region", "range", "ring" };
    bool is_result = record_has_type(record, "result");
    bool is_failure =
        record_has_type(record, "error") && record_get_value(record, "kernel") && !record_get_value(record, "event");
    if (!is_failure && ((!is_result && !record_has_type(record, "conclusion")) || !has_number_field(record, "value")))
        return true;
    if (grid->record_count++ >= GRID_VALUES_MAX)
        return false;
    if (is_failure)
        return intern_string(&grid->failed_kernels, record_get_value(record, "kernel"));

    char qualifier[RECORD_STRING_MAX] = "";
    for (size_t i = 0; i < ARRAY_LENGTH(qualifier_keys); i++)
        append_qualifier(qualifier, qualifier_keys[i], record_get_value(record, qualifier_keys[i]));
    grid->values = grow_array(grid->values, grid->value_count, sizeof *grid->values);
    grid->values[grid->value_count++] = (struct grid_value){
        .kernel = intern_field(grid, record, is_result ? "kernel" : "study"),
        .event = intern_field(grid, record, is_result ? "event" : "name"),
        .unit = intern_string(&grid->strings, get_unit(record)),
        .qualifier = intern_string(&grid->strings, qualifier),
        .cpu = intern_field(grid, record, "cpu"),
        .is_result = is_result,
        .operations = get_operation_count(record),
        .cell = make_cell(grid, column, record),
    };
    return true;
}

static void skip_row_free(void *)
{
}

static void free_rows(struct result_grid *grid)
{
    while (grid->row_count) {
        struct grid_row *row = grid->rows[--grid->row_count];
        free(row->cells);
        free(row);
    }
    free(grid->rows);
    grid->rows = nullptr;
}

/* Single-CPU logs match regardless of the CPU number, because --on host uses any available CPU. */
static struct grid_row make_row_key(const struct result_grid *grid, const struct grid_value *value,
                                    char qualifier[RECORD_STRING_MAX])
{
    *qualifier = '\0';
    append_qualifier(qualifier, "cpu", grid->has_multiple_cpus ? value->cpu : nullptr);
    if (*value->qualifier)
        string_append_format(qualifier, RECORD_STRING_MAX, "%s%s", *qualifier ? ", " : "", value->qualifier);
    append_qualifier(qualifier, "line", value->match_by_line ? value->cell.line : nullptr);
    return (struct grid_row){ .kernel = value->kernel,
                              .event = value->event,
                              .qualifier = qualifier,
                              .unit = value->unit,
                              .is_result = value->is_result };
}

/* Returns a search tree of the first row of each key. */
static void *fill_rows(struct result_grid *grid)
{
    void *tree = nullptr;
    char qualifier[RECORD_STRING_MAX];
    for (const struct grid_value *value = grid->values; value < grid->values + grid->value_count; value++) {
        struct grid_row key = make_row_key(grid, value, qualifier);
        struct grid_row *row = find_or_add_row(grid, &tree, value->cell.column, &key);
        row->operations = fmax(row->operations, value->operations);
        row->cells = grow_array(row->cells, row->cell_count, sizeof *row->cells);
        row->cells[row->cell_count++] = value->cell;
    }
    return tree;
}

/* Values cannot be matched in order if a key's count differs between columns, or if a run of its kernel failed. */
static bool mark_ambiguous_values(struct result_grid *grid, void *const *tree)
{
    bool found_ambiguous = false;
    char qualifier[RECORD_STRING_MAX];
    for (struct grid_value *value = grid->values; value < grid->values + grid->value_count; value++) {
        struct grid_row key = make_row_key(grid, value, qualifier);
        const struct grid_row *first = *(struct grid_row **)tfind(&key, tree, compare_rows);
        value->match_by_line = first->last_filled->next_duplicate ||
                               first->last_filled->cell_count != first->cell_count ||
                               tfind(value->kernel, &grid->failed_kernels, compare_strings);
        found_ambiguous |= value->match_by_line;
    }
    return found_ambiguous;
}

static bool has_multi_cpu_column(const struct result_grid *grid)
{
    const struct grid_value *last = nullptr;
    for (const struct grid_value *value = grid->values; value < grid->values + grid->value_count; value++) {
        if (!*value->cpu)
            continue;
        if (last && last->cell.column == value->cell.column && last->cpu != value->cpu)
            return true;
        last = value;
    }
    return false;
}

/* Older logs give conclusions no `cpu` or `line`. If one has none, all conclusions are matched without them. */
static void normalize_conclusion_keys(struct result_grid *grid)
{
    bool has_old_conclusion = false;
    for (size_t i = 0; i < grid->value_count; i++)
        has_old_conclusion |= !grid->values[i].is_result && !*grid->values[i].cpu;
    for (size_t i = 0; has_old_conclusion && i < grid->value_count; i++)
        if (!grid->values[i].is_result)
            grid->values[i].cpu = grid->values[i].cell.line = "";
}

void grid_build_rows(struct result_grid *grid)
{
    normalize_conclusion_keys(grid);
    grid->has_multiple_cpus = has_multi_cpu_column(grid);
    void *tree = fill_rows(grid);
    if (mark_ambiguous_values(grid, &tree)) {
        tdestroy(tree, skip_row_free);
        free_rows(grid);
        tree = fill_rows(grid);
    }
    tdestroy(tree, skip_row_free);
}

const struct grid_cell *grid_find_cell(const struct grid_row *row, size_t column)
{
    for (size_t i = row->cell_count; i-- && row->cells[i].column >= column;)
        if (row->cells[i].column == column)
            return &row->cells[i];
    return nullptr;
}

void grid_free(struct result_grid *grid)
{
    free_rows(grid);
    for (size_t i = 0; i < grid->value_count; i++)
        free((char *)grid->values[i].cell.value);
    free(grid->values);
    tdestroy(grid->strings, free);
    tdestroy(grid->failed_kernels, free);
}
