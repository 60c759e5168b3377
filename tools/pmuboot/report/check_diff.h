/* The checks whose verdict differs between two logs. */
#pragma once

#include "tools/pmuboot/report/report.h"
#include "tools/pmuboot/report/result_grid.h"
#include "tools/pmuboot/report/test_outcome.h"

/* Zero-initialize before use. */
struct check_diff {
    uint64_t compared_count, changed_count, missing_count; /* Missing: passed in the old log, absent from the new. */

    struct result_grid grid; /* A row for each check, with its outcome as the value. */
    struct {
        char name[RECORD_STRING_MAX + 1], cpu[24];
        size_t column;
        enum test_outcome outcome;
    } pending; /* The last check, into which per-counter records may still be merged. */
};

/* Call with every record of the old log (`column` 0), then with every record of the new log (`column` 1). */
void check_diff_add_record(struct check_diff *diff, size_t column, const struct record *record);

/* Adds a `check_change` record for each difference, sets the totals, and frees the grid. */
void check_diff_report_changes(struct check_diff *diff, struct report *report);
