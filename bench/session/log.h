/* Numbers the records of one boot, keeps their totals, and hands them to the platform. */
#pragma once

#include "lib/log/record_line.h"

struct log {
    struct record_id record_id;
    uint64_t last_write_tsc; /* The TSC at the last record. */
    unsigned plan_line;      /* The current line of the plan; 0 outside a plan. */
    bool is_default_plan;
    unsigned command_count;                                                        /* Since the last `end`. */
    uint64_t result_count, error_count, passed_count, failed_count, skipped_count; /* Since the last `end`. */
};

/* A failed check that has the field `known` is in the totals as skipped: it does not fail a run. */
void log_write(struct log *log, const struct record *record);

/* `kernel` and `event` may be nullptr. A note is information that is not a failure. */
PRINTF_LIKE(5)
void log_message(struct log *log, const char *type, const char *kernel, const char *event, const char *format, ...);
#define log_error(log, kernel, ...)                  log_message(log, "error", kernel, nullptr, __VA_ARGS__)
#define log_event_error(log, kernel, event, message) log_message(log, "error", kernel, event, "%s", message)
#define log_note(log, ...)                           log_message(log, "note", nullptr, nullptr, __VA_ARGS__)

/* Reports the progress of a long command. `total` is 0 if unknown. */
void log_progress(struct log *log, size_t done, size_t total, const char *next);

/* Logs the `end` record with the plan's totals, and resets them. */
void log_end(struct log *log);
