/* Compares two logs. The differences are emitted as records, so every output format supports them. */
#include <math.h>
#include <stdlib.h>

#include "tools/pmuboot/os/memory.h"
#include "tools/pmuboot/os/print_error.h"
#include "tools/pmuboot/os/spool.h"
#include "tools/pmuboot/report/check_diff.h"
#include "tools/pmuboot/report/log_reader.h"
#include "tools/pmuboot/report/mismatch.h"
#include "tools/pmuboot/report/report.h"
#include "tools/pmuboot/report/value_change.h"

enum { OLD_LOG, NEW_LOG, LOG_COUNT };

struct compared_log {
    struct log_comparison *comparison;
    size_t column;
    const char *path;
    struct boot_origin origin; /* Of its first boot. */
    const char *pmu_kind;
    struct logged_machine_config config;
    unsigned long long gap_count;
};

struct log_comparison {
    struct compared_log logs[LOG_COUNT];
    struct result_grid grid;
    struct check_diff checks;
    FILE *failures;              /* The new log's errors and failed checks, as log lines. */
    struct grid_row *cycle_rows; /* Copies of the rows with core cycles in both logs, sorted by kernel. */
    size_t cycle_row_count;
    struct report *report;
    double limit_percent; /* Negative without --fail-above. */
    uint64_t compared_count, changed_count, missing_count, added_count, missing_result_count, over_limit_count,
        undecided_count, failure_count;
};

/* Results are comparable only if their PMU kinds are equal. Returns nullptr if the machine record is lost. */
static const char *get_pmu_kind(const struct boot_origin *origin)
{
    if (strcmp(origin->pmu, "unknown") == 0)
        return nullptr;
    return strcmp(origin->pmu, "simulated") == 0 ? "simulated" : origin->emulated ? "emulated" : "real";
}

static void save_failure(struct log_comparison *comparison, const struct record *record)
{
    char line[RECORD_LINE_SIZE];
    record_encode_line(line, record, (struct record_id){ .sequence = ++comparison->failure_count });
    (void)fprintf(comparison->failures, "%s\n", line);
}

static void report_failures(const struct log_comparison *comparison)
{
    char line[RECORD_LINE_SIZE + 1];
    spool_rewind(comparison->failures);
    while (fgets(line, sizeof line, comparison->failures)) {
        struct record record;
        struct record_id record_id;
        size_t consumed;
        if (record_decode_line(line, strlen(line), &record, &record_id, &consumed) == RECORD_LINE_VALID)
            report_add_record(comparison->report, &record);
    }
    (void)fclose(comparison->failures);
}

static void add_compared_record(void *context, const struct boot_origin *origin, const struct record *record)
{
    struct compared_log *log = context;
    if (record_has_type(record, "gap")) {
        log->gap_count++;
        return;
    }
    const char *pmu_kind = get_pmu_kind(origin);
    if (!pmu_kind) {
        print_error("%s has lost the machine record of boot %s, so its results may be simulated", log->path,
                    origin->boot_id);
        exit(STATUS_INCOMPLETE);
    }
    if (!log->pmu_kind) {
        log->pmu_kind = pmu_kind;
        log->origin = *origin;
    }
    if (strcmp(log->pmu_kind, pmu_kind) != 0)
        exit_with_error("%s mixes %s and %s results: put those boots in separate files", log->path, log->pmu_kind,
                        pmu_kind);
    mismatch_add_record(&log->config, record);
    check_diff_add_record(&log->comparison->checks, log->column, record);
    if (log->column == NEW_LOG && get_test_outcome(record) >= OUTCOME_FAILED)
        save_failure(log->comparison, record);
    if (!grid_add_record(&log->comparison->grid, log->column, record))
        exit_with_error("cannot compare the logs: together they exceed the limit of %d values", GRID_VALUES_MAX);
}

static void read_compared_log(struct compared_log *log)
{
    struct error error;
    struct log_reader *reader = log_reader_open(add_compared_record, log);
    bool was_read = log_reader_read_file(reader, log->path, stdout, &error);
    free(reader);
    if (!was_read)
        exit_with_error("%s", error.message);
    if (!log->pmu_kind)
        exit_with_error("%s has no intact record", log->path);
}

static void report_log_machine(const struct log_comparison *comparison, const struct compared_log *log)
{
    struct record record;
    init_record(&record, "machine");
    record_add_string(&record, "cpu", log->origin.cpu);
    record_add_string(&record, "pmu", log->origin.pmu);
    record_add_string(&record, log->column == OLD_LOG ? "old" : "new", log->path);
    record_add_string(&record, "date", *log->config.date ? log->config.date : nullptr);
    report_add_record(comparison->report, &record);
    if (!log->gap_count)
        return;
    init_record(&record, "gap");
    record_add_formatted(&record, "message", "%s is incomplete: 'pmuboot report' names its gaps", log->path);
    report_add_record(comparison->report, &record);
}

static int compare_kernels(const void *left, const void *right)
{
    const struct grid_row *a = left, *b = right;
    int order = strcmp(a->kernel, b->kernel);
    order = order ? order : strcmp(a->cells[OLD_LOG].line, b->cells[OLD_LOG].line);
    return order ? order : strcmp(a->qualifier, b->qualifier);
}

static void index_cycle_rows(struct log_comparison *comparison)
{
    comparison->cycle_rows = xzalloc((comparison->grid.row_count + 1) * sizeof *comparison->cycle_rows);
    for (size_t i = 0; i < comparison->grid.row_count; i++) {
        const struct grid_row *row = comparison->grid.rows[i];
        if (row->is_result && row->cell_count == LOG_COUNT && strcmp(row->unit, "core cycles") == 0)
            comparison->cycle_rows[comparison->cycle_row_count++] = *row;
    }
    qsort(comparison->cycle_rows, comparison->cycle_row_count, sizeof *comparison->cycle_rows, compare_kernels);
}

/* Time depends on the core frequency, so the limit applies to core cycles instead if the same plan line has them. */
static bool is_limit_applicable(const struct log_comparison *comparison, const struct grid_row *row)
{
    return comparison->limit_percent >= 0 && row->is_result &&
           !(is_time_unit(row->unit) &&
             bsearch(row, comparison->cycle_rows, comparison->cycle_row_count, sizeof *row, compare_kernels));
}

static void add_flag(struct record *record, const char *key, bool is_set)
{
    if (is_set)
        record_add_boolean(record, key, true);
}

/* Adds the change's fields to `record`. Returns whether the row must be reported. */
static bool evaluate_row_change(struct log_comparison *comparison, const struct grid_row *row,
                                const struct grid_cell *old, const struct grid_cell *new, struct record *record)
{
    struct value_change change = evaluate_value_change(old, new, row->unit, comparison->limit_percent);
    enum change_verdict verdict = is_limit_applicable(comparison, row) ? change.verdict : CHANGE_WITHIN_LIMIT;
    comparison->compared_count++;
    comparison->changed_count += change.is_significant;
    comparison->over_limit_count += verdict == CHANGE_OVER_LIMIT;
    comparison->undecided_count += verdict == CHANGE_UNDECIDED;
    record_add_real(record, "percent", change.percent);
    if (row->is_result) {
        record_add_real(record, "spread", fmax(old->spread, new->spread));
        record_add_real(record, "uncertainty", change.uncertainty);
    }
    add_flag(record, "over_limit", verdict == CHANGE_OVER_LIMIT);
    add_flag(record, "undecided", verdict == CHANGE_UNDECIDED);
    add_flag(record, "flagged", old->flagged || new->flagged);
    add_flag(record, "sibling_busy", old->sibling_busy || new->sibling_busy);
    if (change.core_types_differ)
        record_add_formatted(record, "core_type", "%s to %s", old->core_type, new->core_type);
    if (is_time_unit(row->unit) && old->mhz > 0 && new->mhz > 0 && old->mhz != new->mhz)
        record_add_formatted(record, "core_mhz", "%.0f to %.0f", old->mhz, new->mhz);
    return change.is_significant || change.core_types_differ || verdict != CHANGE_WITHIN_LIMIT;
}

static void compare_row(struct log_comparison *comparison, const struct grid_row *row)
{
    const struct grid_cell *old = grid_find_cell(row, OLD_LOG);
    const struct grid_cell *new = grid_find_cell(row, NEW_LOG);
    struct record record;
    init_record(&record, "change");
    record_add_string(&record, "kernel", row->kernel);
    record_add_string(&record, "event", row->event);
    record_add_number(&record, "old", old ? old->value : nullptr);
    record_add_number(&record, "new", new ? new->value : nullptr);
    if (!old || !new) {
        record_add_boolean(&record, old ? "missing" : "added", true);
        comparison->missing_count += !new;
        comparison->added_count += !old;
        comparison->missing_result_count += !new && row->is_result;
    } else if (!evaluate_row_change(comparison, row, old, new, &record)) {
        return;
    }
    record_add_string(&record, "unit", *row->unit ? row->unit : nullptr);
    record_add_string(&record, "on", *row->qualifier ? row->qualifier : nullptr);
    report_add_record(comparison->report, &record);
}

static void report_summary(const struct log_comparison *comparison)
{
    struct record record;
    init_record(&record, "comparison");
    record_add_count(&record, "compared", comparison->compared_count);
    record_add_count(&record, "moved", comparison->changed_count);
    record_add_count(&record, "missing", comparison->missing_count);
    record_add_count(&record, "added", comparison->added_count);
    if (comparison->limit_percent >= 0)
        record_add_count(&record, "undecided", comparison->undecided_count);
    if (comparison->checks.compared_count || comparison->checks.changed_count) {
        record_add_count(&record, "checks_compared", comparison->checks.compared_count);
        record_add_count(&record, "checks_changed", comparison->checks.changed_count);
    }
    report_add_record(comparison->report, &record);
}

static void report_error(const struct log_comparison *comparison, const char *name, uint64_t count, const char *message)
{
    struct record record;
    init_record(&record, "error");
    record_add_string(&record, "name", name);
    if (count)
        record_add_count(&record, "count", count);
    record_add_string(&record, "message", message);
    report_add_record(comparison->report, &record);
}

static void report_limit_check(const struct log_comparison *comparison, uint64_t failure_count)
{
    bool incomplete =
        comparison->undecided_count || comparison->logs[OLD_LOG].gap_count || comparison->logs[NEW_LOG].gap_count;
    struct record record;
    init_record(&record, "check");
    record_add_string(&record, "name", "fail-above");
    record_add_string(&record, "verdict", failure_count ? "fail" : incomplete ? "skip" : "pass");
    record_add_count(&record, "expected", 0);
    record_add_count(&record, "seen", failure_count);
    record_add_formatted(&record, "message", "results and checks that failed, are missing or moved by more than %g %%",
                         comparison->limit_percent);
    report_add_record(comparison->report, &record);
}

/* Closes the report, and returns the exit status. */
static int report_verdict(const struct log_comparison *comparison)
{
    uint64_t missing_count = comparison->missing_result_count + comparison->checks.missing_count;
    uint64_t failure_count = comparison->over_limit_count + comparison->failure_count + missing_count;
    if (!comparison->compared_count && !comparison->checks.compared_count)
        report_error(comparison, nullptr, 0, "the logs have no result in common");
    else if (comparison->limit_percent >= 0)
        report_limit_check(comparison, failure_count);
    else if (missing_count)
        report_error(comparison, "missing", missing_count, "results or passed checks are missing from the new log");
    if (comparison->undecided_count)
        report_error(comparison, "undecided", comparison->undecided_count,
                     "results are too uncertain for --fail-above, or come from different core types: measure again");
    int status = report_close(comparison->report);
    return comparison->undecided_count && !failure_count ? STATUS_INCOMPLETE : status;
}

int compare_logs(const char *old_path, const char *new_path, double limit_percent, enum report_format format)
{
    struct log_comparison comparison = { .limit_percent = limit_percent, .failures = spool_open() };
    struct compared_log *logs = comparison.logs;
    for (size_t i = 0; i < LOG_COUNT; i++) {
        logs[i] =
            (struct compared_log){ .comparison = &comparison, .column = i, .path = i == OLD_LOG ? old_path : new_path };
        read_compared_log(&logs[i]);
    }
    if (strcmp(logs[OLD_LOG].pmu_kind, logs[NEW_LOG].pmu_kind) != 0)
        exit_with_error("%s holds %s results and %s holds %s ones, which cannot be compared", logs[OLD_LOG].path,
                        logs[OLD_LOG].pmu_kind, logs[NEW_LOG].path, logs[NEW_LOG].pmu_kind);
    grid_build_rows(&comparison.grid);
    comparison.report = report_open(format, stdout);
    for (size_t i = 0; i < LOG_COUNT; i++)
        report_log_machine(&comparison, &logs[i]);
    mismatch_report_fields(&logs[OLD_LOG].config, &logs[NEW_LOG].config, comparison.report);
    index_cycle_rows(&comparison);
    for (size_t i = 0; i < comparison.grid.row_count; i++)
        compare_row(&comparison, comparison.grid.rows[i]);
    report_failures(&comparison);
    check_diff_report_changes(&comparison.checks, comparison.report);
    report_summary(&comparison);
    free(comparison.cycle_rows);
    grid_free(&comparison.grid);
    for (size_t i = 0; i < LOG_COUNT; i++)
        mismatch_free_config(&logs[i].config);
    return report_verdict(&comparison);
}
