#include "bench/session/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "bench/platform/platform.h"
#include "lib/log/shared_record.h"
#include "pmu/cpu/cpu.h"

static void add_to_totals(struct log *log, const struct record *record)
{
    if (strcmp(record->type, "result") == 0) {
        log->result_count++;
    } else if (strcmp(record->type, "error") == 0) {
        log->error_count++;
    } else if (strcmp(record->type, "check") == 0) {
        const char *verdict = record_get_value(record, "verdict");
        if (strcmp(verdict, "pass") == 0)
            log->passed_count += record_count_cpus(record);
        else if (strcmp(verdict, "fail") == 0 && !record_get_value(record, "known"))
            log->failed_count += record_count_cpus(record);
        else
            log->skipped_count += record_count_cpus(record);
    }
}

void log_write(struct log *log, const struct record *record)
{
    char line[RECORD_LINE_SIZE];
    add_to_totals(log, record);
    log->record_id.sequence++;
    platform_write_record(record, line, record_encode_line(line, record, log->record_id));
    log->last_write_tsc = cpu_read_tsc();
}

void log_message(struct log *log, const char *type, const char *kernel, const char *event, const char *format, ...)
{
    char message[RECORD_STRING_MAX + 2];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    struct record record;
    init_record(&record, type);
    if (log->plan_line)
        record_add_count(&record, "line", log->plan_line);
    record_add_string(&record, "kernel", kernel);
    record_add_string(&record, "event", event);
    record_add_formatted(&record, "message", "%s%s%s", event ? event : "", event ? ": " : "", message);
    log_write(log, &record);
}

void log_progress(struct log *log, size_t done, size_t total, const char *next)
{
    struct record record;
    init_record(&record, "progress");
    if (total) {
        record_add_count(&record, "done", done);
        record_add_count(&record, "total", total);
    }
    record_add_string(&record, "next", next);
    log_write(log, &record);
}

void log_end(struct log *log)
{
    struct record record;
    init_record(&record, "end");
    record_add_count(&record, "results", log->result_count);
    record_add_count(&record, "errors", log->error_count);
    record_add_count(&record, "passed", log->passed_count);
    record_add_count(&record, "failed", log->failed_count);
    record_add_count(&record, "skipped", log->skipped_count);
    record_add_count(&record, "commands", log->command_count);
    log_write(log, &record);
    *log = (struct log){ .record_id = log->record_id, .last_write_tsc = log->last_write_tsc };
}
