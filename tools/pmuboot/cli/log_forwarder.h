/* Forwards the records of a boot to the report and the log file. Notes and errors from the Linux side are inserted
 * after the machine record, and later records are renumbered, so that the saved log matches the report. */
#pragma once

#include "lib/log/record_line.h"
#include "tools/pmuboot/backends/qemu/qemu.h"
#include "tools/pmuboot/image/plan_lines.h"
#include "tools/pmuboot/report/report.h"

struct log_forwarder {
    struct report *report;
    FILE *log;                                 /* Or nullptr. */
    const struct plan_error_list *plan_errors; /* Inserted as error records. */
    const char *note;                          /* Or nullptr. */
    const char *note_without_pmu;              /* Or nullptr. */
    bool requires_pmu;                         /* Aborts, forwarding nothing, if the guest has no PMU. */

    bool log_started, log_ended;                /* The machine record and the end record were forwarded. */
    struct error error;                         /* The reason for aborting the boot, if any. */
    char current_kernel[RECORD_STRING_MAX + 1]; /* From the latest start record. */
    struct record_id record_id;
    uint64_t inserted_count, inserted_error_count;
    size_t line_length;
    char line[2 * RECORD_LINE_SIZE];
};

/* A guest_serial_reader; `context` is the log_forwarder. */
enum guest_status log_forwarder_feed_bytes(void *context, const char *bytes, size_t size);

/* Appends an error record that explains why the log has no end record. */
void log_forwarder_add_error(struct log_forwarder *forwarder, const char *message);
