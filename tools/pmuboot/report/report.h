/* Parses a log incrementally and writes its records in one of the output formats. */
#pragma once

#include <stdio.h>

#include "bench/cli/command.h"
#include "lib/log/record.h"
#include "tools/pmuboot/os/exit_status.h"

/* In the order of the choices of --format. `report` replaces REPORT_TABLE with REPORT_MACHINES for several logs, and
 * with REPORT_LOG_TABLE, which includes the default plan's detail, for one. */
enum report_format {
    REPORT_TABLE,
    REPORT_CSV,
    REPORT_JSON,
    REPORT_TAP,
    REPORT_JUNIT,
    REPORT_HTML,
    REPORT_MACHINES,
    REPORT_LOG_TABLE
};

extern const struct command_option format_option;

struct report;

struct report *report_open(enum report_format format, FILE *output);

/* `callback` is called once for each intact record, before the record is written. */
void report_set_record_callback(struct report *report, void (*callback)(void *context, const struct record *record),
                                void *context);

/* Parses the next `size` bytes of the log. The table, JSON and TAP formats are written incrementally. */
void report_feed_bytes(struct report *report, const void *bytes, size_t size);

/* Writes a record that this process created, such as an error detected before the boot. */
void report_add_record(struct report *report, const struct record *record);

/* Completes the output, frees the report and returns the exit status. Gaps are reported in the output and on
 * standard error. Input without any record is an error with STATUS_USAGE. */
int report_close(struct report *report);

/* The `report` and `compare` commands. Both write to standard output and return the exit status. */
int report_log_files(const char *const *paths, size_t path_count, enum report_format format);
int compare_logs(const char *old_path, const char *new_path, double limit_percent, enum report_format format);
