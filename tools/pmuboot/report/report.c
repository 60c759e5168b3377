#include "tools/pmuboot/report/report.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/pmuboot/os/memory.h"
#include "tools/pmuboot/os/print_error.h"
#include "tools/pmuboot/report/escape.h"
#include "tools/pmuboot/report/test_outcome.h"
#include "tools/pmuboot/report/writer.h"

OPTION(format_option, .name = "format", .commands = "* report compare events", .kind = OPTION_CHOICE,
       .value_syntax = "table|csv|json|tap|junit|html", .linux_only = true,
       .help = "how to show the results (default: table)");

static const struct report_writer *const writers[] = {
    [REPORT_TABLE] = &table_writer,
    [REPORT_CSV] = &csv_writer,
    [REPORT_JSON] = &json_writer,
    [REPORT_TAP] = &tap_writer,
    [REPORT_JUNIT] = &junit_writer,
    [REPORT_HTML] = &html_writer,
    [REPORT_MACHINES] = &machine_table_writer,
    [REPORT_LOG_TABLE] = &log_table_writer,
};

struct report {
    FILE *output;
    const struct report_writer *writer;
    void *writer_state;
    struct log_reader *reader;
    void (*record_callback)(void *context, const struct record *record);
    void *callback_context;
    bool has_input;
    int exit_status;
};

static void print_gap_warning(const struct report *report, const struct boot_origin *origin, const struct record *gap)
{
    enum { GAP_WARNINGS_MAX = 10 };
    const char *message = record_get_value(gap, "message");
    if (!message || report->reader->gap_count > GAP_WARNINGS_MAX ||
        ((report->writer == &table_writer || report->writer == &log_table_writer) && isatty(fileno(report->output))))
        return;
    char line[RECORD_STORAGE_SIZE];
    (void)snprintf(line, sizeof line, "%s", message);
    print_error("%s%s%s%s", origin->log_path ? origin->log_path : "", origin->log_path ? ": " : "",
                replace_unprintable_chars(line),
                report->reader->gap_count == GAP_WARNINGS_MAX ? " (any further gaps are named in the report only)"
                                                              : "");
}

static void write_report_record(struct report *report, const struct boot_origin *origin, const struct record *record)
{
    if (record_has_type(record, "gap")) {
        report->exit_status = STATUS_INCOMPLETE;
        print_gap_warning(report, origin, record);
    } else if (get_test_outcome(record) >= OUTCOME_FAILED) {
        report->exit_status = MAX(report->exit_status, STATUS_FAILED);
    }
    report->writer->write(report->writer_state, report->output, origin, record);
}

static void handle_log_record(void *context, const struct boot_origin *origin, const struct record *record)
{
    struct report *report = context;
    if (report->record_callback && !record_has_type(record, "gap"))
        report->record_callback(report->callback_context, record);
    struct record copy;
    if (origin->log_path && record_has_type(record, "machine") &&
        record->storage_used < RECORD_STORAGE_SIZE - 2 * RECORD_STRING_MAX) {
        init_record(&copy, record->type);
        copy.field_count = record->field_count;
        memcpy(copy.fields, record->fields, record->field_count * sizeof *copy.fields);
        record_add_string(&copy, "log", origin->log_path);
        record = &copy;
    }
    write_report_record(report, origin, record);
}

struct report *report_open(enum report_format format, FILE *output)
{
    const struct report_writer *writer = writers[format];
    struct report *report = xzalloc(sizeof *report);
    *report = (struct report){ .output = output,
                               .writer = writer,
                               .writer_state = xzalloc(MAX(writer->state_size, 1)),
                               .reader = log_reader_open(handle_log_record, report) };
    report->reader->keeps_shared_records =
        format == REPORT_TABLE || format == REPORT_LOG_TABLE || format == REPORT_HTML;
    if (writer->open)
        writer->open(report->writer_state, output);
    return report;
}

void report_set_record_callback(struct report *report, void (*callback)(void *context, const struct record *record),
                                void *context)
{
    report->record_callback = callback;
    report->callback_context = context;
}

void report_feed_bytes(struct report *report, const void *bytes, size_t size)
{
    report->has_input |= size > 0;
    log_reader_feed_bytes(report->reader, bytes, size);
    (void)fflush(report->output);
}

void report_add_record(struct report *report, const struct record *record)
{
    if (record_has_type(record, "machine"))
        boot_origin_set_machine(&report->reader->origin, record);
    write_report_record(report, &report->reader->origin, record);
}

/* A CI job or a browser does not show standard error, so the TAP, JUnit and HTML formats also get an error record. */
static void report_input_error(struct report *report, const struct error *error)
{
    print_error("%s", error->message);
    report->exit_status = MAX(report->exit_status, STATUS_USAGE);
    if (report->writer != &tap_writer && report->writer != &junit_writer && report->writer != &html_writer)
        return;
    struct record record;
    init_record(&record, "error");
    record_add_string(&record, "message", error->message);
    report_add_record(report, &record);
}

int report_close(struct report *report)
{
    struct error error;
    if (report->has_input && !log_reader_finish_input(report->reader, &error))
        report_input_error(report, &error);
    int status = report->exit_status;
    if (report->writer->close)
        report->writer->close(report->writer_state, report->output, status);
    if (fflush(report->output) != 0 || ferror(report->output)) {
        print_error("cannot write the report: %s", strerror(errno));
        status = MAX(status, STATUS_USAGE);
    }
    free(report->writer_state);
    free(report->reader);
    free(report);
    return status;
}

int report_log_files(const char *const *paths, size_t path_count, enum report_format format)
{
    static char buffer[64 * KIB];
    (void)setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    bool has_multiple_logs = path_count > 1;
    if (format == REPORT_TABLE)
        format = has_multiple_logs ? REPORT_MACHINES : REPORT_LOG_TABLE;
    struct report *report = report_open(format, stdout);
    for (size_t i = 0; i < path_count; i++) {
        struct error error;
        report->reader->origin.log_path =
            has_multiple_logs && strlen(paths[i]) < RECORD_STRING_MAX ? paths[i] : nullptr;
        if (!log_reader_read_file(report->reader, paths[i], stdout, &error))
            report_input_error(report, &error);
    }
    return report_close(report);
}
