#include "tools/pmuboot/report/check_diff.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "tools/pmuboot/os/print_error.h"

static void flush_pending_check(struct check_diff *diff)
{
    if (diff->pending.outcome == OUTCOME_NONE)
        return;
    struct record record;
    init_record(&record, "result");
    record_add_string(&record, "kernel", diff->pending.name);
    record_add_string(&record, "cpu", diff->pending.cpu);
    record_add_count(&record, "value", diff->pending.outcome);
    diff->pending.outcome = OUTCOME_NONE;
    if (!grid_add_record(&diff->grid, diff->pending.column, &record))
        exit_with_error("cannot compare the logs: together they exceed the limit of %d checks", GRID_VALUES_MAX);
}

/* With --verbose, and for a failure in older logs, the self-test has a record NAME/COUNTER for each counter. */
static bool strip_counter_suffix(char *name)
{
    char *slash = strrchr(name, '/');
    if (!slash || fnmatch("/@(general|fixed)+([0-9])", slash, FNM_EXTMATCH) != 0)
        return false;
    *slash = '\0';
    return true;
}

void check_diff_add_record(struct check_diff *diff, size_t column, const struct record *record)
{
    if (!record_has_type(record, "check")) {
        flush_pending_check(diff);
        return;
    }
    typeof(diff->pending) check = { .column = column, .outcome = get_test_outcome(record) };
    (void)snprintf(check.name, sizeof check.name, "%s", record_get_or_default(record, "name", ""));
    (void)snprintf(check.cpu, sizeof check.cpu, "%s", record_get_or_default(record, "cpu", ""));
    if (strip_counter_suffix(check.name) && strcmp(check.name, diff->pending.name) == 0 &&
        strcmp(check.cpu, diff->pending.cpu) == 0)
        check.outcome = MAX(check.outcome, diff->pending.outcome);
    else
        flush_pending_check(diff);
    diff->pending = check;
}

static enum test_outcome get_check_outcome(const struct grid_row *row, size_t column)
{
    const struct grid_cell *cell = grid_find_cell(row, column);
    return cell ? (enum test_outcome)strtoul(cell->value, nullptr, 10) : OUTCOME_NONE;
}

void check_diff_report_changes(struct check_diff *diff, struct report *report)
{
    static const char *const verdict_names[] = {
        [OUTCOME_NONE] = "absent",         [OUTCOME_PASSED] = "pass", [OUTCOME_SKIPPED] = "skip",
        [OUTCOME_KNOWN_FAILURE] = "known", [OUTCOME_FAILED] = "fail",
    };
    flush_pending_check(diff);
    grid_build_rows(&diff->grid);
    for (size_t i = 0; i < diff->grid.row_count; i++) {
        const struct grid_row *row = diff->grid.rows[i];
        enum test_outcome old = get_check_outcome(row, 0), new = get_check_outcome(row, 1);
        diff->compared_count += old != OUTCOME_NONE && new != OUTCOME_NONE;
        diff->missing_count += old == OUTCOME_PASSED && new == OUTCOME_NONE;
        if (old == new)
            continue;
        diff->changed_count++;
        struct record record;
        init_record(&record, "check_change");
        record_add_string(&record, "name", row->kernel);
        record_add_string(&record, "old", verdict_names[old]);
        record_add_string(&record, "new", verdict_names[new]);
        record_add_string(&record, "on", *row->qualifier ? row->qualifier : nullptr);
        report_add_record(report, &record);
    }
    grid_free(&diff->grid);
}
