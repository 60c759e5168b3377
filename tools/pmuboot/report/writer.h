/* An output format. */
#pragma once

#include "lib/log/summary.h"
#include "tools/pmuboot/report/log_reader.h"

/* The report allocates `state_size` zeroed bytes of state, and frees them after `close`, which may be nullptr, as may
 * `open`. */
struct report_writer {
    size_t state_size;
    void (*open)(void *state, FILE *output);
    void (*write)(void *state, FILE *output, const struct boot_origin *origin, const struct record *record);
    void (*close)(void *state, FILE *output, int exit_status);
};

/* A machine that saved no log file has still delivered this one, so the summary need not mention it. */
static inline void omit_missing_log_name(struct summary *summary, const struct record *record)
{
    if (record_has_type(record, "machine") &&
        strncmp(record_get_or_default(record, "log", ""), "none: ", strlen("none: ")) == 0)
        summary_set_log_name(summary, nullptr);
}

extern const struct report_writer table_writer, log_table_writer, csv_writer, json_writer, tap_writer, junit_writer,
    html_writer, machine_table_writer;
