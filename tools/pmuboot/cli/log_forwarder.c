#include "tools/pmuboot/cli/log_forwarder.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void forward_line(struct log_forwarder *forwarder, char *line, size_t length)
{
    line[length++] = '\n';
    if (forwarder->log)
        (void)fwrite(line, 1, length, forwarder->log); /* Checked when the log is closed. */
    report_feed_bytes(forwarder->report, line, length);
}

static void forward_record(struct log_forwarder *forwarder, const struct record *record)
{
    char line[RECORD_LINE_SIZE];
    struct record_id record_id = { forwarder->record_id.boot_id,
                                   forwarder->record_id.sequence + forwarder->inserted_count };
    forward_line(forwarder, line, record_encode_line(line, record, record_id));
}

static void insert_record(struct log_forwarder *forwarder, const char *type, unsigned line_number, const char *event,
                          const char *message)
{
    struct record record;
    init_record(&record, type);
    if (line_number)
        record_add_count(&record, "line", line_number);
    record_add_string(&record, "kernel", forwarder->current_kernel[0] ? forwarder->current_kernel : nullptr);
    record_add_string(&record, "event", event);
    record_add_string(&record, "message", message);
    forwarder->inserted_count++;
    forwarder->inserted_error_count += strcmp(type, "error") == 0;
    if (forwarder->log_started)
        forward_record(forwarder, &record);
    else
        report_add_record(forwarder->report, &record);
}

static enum guest_status handle_machine_record(struct log_forwarder *forwarder, const struct record *machine)
{
    const char *pmu = record_get_value(machine, "pmu");
    bool has_pmu = pmu && strcmp(pmu, "none") != 0;
    if (forwarder->requires_pmu && !has_pmu) {
        error_format_message(&forwarder->error, "the guest boots, but its counters do not count");
        return GUEST_FINISHED;
    }
    forwarder->log_started = true;
    if (forwarder->log)
        (void)!ftruncate(fileno(forwarder->log), 0); /* Fails harmlessly on a pipe. */
    forward_record(forwarder, machine);
    if (forwarder->note)
        insert_record(forwarder, "note", 0, nullptr, forwarder->note);
    if (forwarder->note_without_pmu && !has_pmu)
        insert_record(forwarder, "note", 0, nullptr, forwarder->note_without_pmu);
    const struct plan_error *errors = forwarder->plan_errors->items;
    for (size_t i = 0; i < forwarder->plan_errors->count; i++)
        insert_record(forwarder, "error", errors[i].line_number, errors[i].event, errors[i].message);
    return GUEST_ACTIVE;
}

static enum guest_status handle_end_record(struct log_forwarder *forwarder, struct record *end)
{
    static char error_count[24]; /* Static, because the record keeps a pointer to it. */

    for (struct record_field *field = end->fields; field < end->fields + end->field_count; field++) {
        if (strcmp(field->key, "errors") == 0) {
            (void)snprintf(error_count, sizeof error_count, "%llu",
                           strtoull(field->value, nullptr, 10) + forwarder->inserted_error_count);
            field->value = error_count;
        }
    }
    forward_record(forwarder, end);
    forwarder->log_ended = true;
    return GUEST_FINISHED;
}

static enum guest_status handle_guest_record(struct log_forwarder *forwarder, struct record *record)
{
    if (record_has_type(record, "machine") && !forwarder->log_started)
        return handle_machine_record(forwarder, record);
    if (record_has_type(record, "end"))
        return handle_end_record(forwarder, record);
    if (record_has_type(record, "start") && record_get_value(record, "kernel"))
        (void)snprintf(forwarder->current_kernel, sizeof forwarder->current_kernel, "%s",
                       record_get_value(record, "kernel"));
    forward_record(forwarder, record);
    return GUEST_ACTIVE;
}

/* Detects firmware messages which mean that the image will never run or continue. */
static enum guest_status handle_firmware_output(struct log_forwarder *forwarder, const char *line)
{
    const char *crash = strstr(line, "!!!! X64 Exception");
    if (crash)
        error_format_message(&forwarder->error, "the guest crashed: %.100s", crash);
    else if (strstr(line, "UEFI Interactive Shell") || strstr(line, "BdsDxe: No bootable option"))
        error_format_message(&forwarder->error,
                             "the firmware could not start the image, or it returned: is --guest-memory enough?");
    return forwarder->error.message[0] ? GUEST_FINISHED : GUEST_IDLE;
}

static enum guest_status handle_guest_line(struct log_forwarder *forwarder, char *line, size_t length)
{
    char *end = line + length, *damaged = nullptr;
    *end = '\0';
    for (char *cursor = line; (cursor = memmem(cursor, (size_t)(end - cursor), RECORD_MARKER, strlen(RECORD_MARKER)));
         cursor++) {
        struct record record;
        struct record_id record_id;
        size_t consumed;
        enum record_line_status status =
            record_decode_line(cursor, (size_t)(end - cursor), &record, &record_id, &consumed);
        if (status == RECORD_LINE_VALID) {
            forwarder->record_id = record_id;
            return handle_guest_record(forwarder, &record);
        }
        if (status != RECORD_LINE_NOT_A_RECORD && !damaged)
            damaged = cursor;
    }
    if (damaged && forwarder->log_started)
        forward_line(forwarder, damaged, (size_t)(end - damaged));
    return handle_firmware_output(forwarder, line);
}

enum guest_status log_forwarder_feed_bytes(void *context, const char *bytes, size_t size)
{
    struct log_forwarder *forwarder = context;
    enum guest_status status = forwarder->log_ended ? GUEST_FINISHED : GUEST_IDLE;
    for (size_t i = 0; i < size && status != GUEST_FINISHED; i++) {
        bool line_ends = bytes[i] == '\n' || bytes[i] == '\r';
        if (!line_ends)
            forwarder->line[forwarder->line_length++] = bytes[i];
        if (line_ends || forwarder->line_length == sizeof forwarder->line - 1) {
            enum guest_status line_status = handle_guest_line(forwarder, forwarder->line, forwarder->line_length);
            status = MAX(status, line_status);
            forwarder->line_length = 0;
        }
    }
    if (forwarder->log)
        (void)fflush(forwarder->log);
    return status;
}

void log_forwarder_add_error(struct log_forwarder *forwarder, const char *message)
{
    insert_record(forwarder, "error", 0, nullptr, message);
}
