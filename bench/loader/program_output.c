#include "bench/loader/program.h"
#include "lib/text/string_utils.h"

enum { OUTPUT_LINES_MAX = 20000, OUTPUT_CHUNK_SIZE_MAX = 512 };

/* Splits a line into records of at most OUTPUT_CHUNK_SIZE_MAX bytes. */
static void log_output_line(struct loaded_program *program, struct log *log, const char *kernel, const char *line,
                            size_t length)
{
    do {
        char chunk[OUTPUT_CHUNK_SIZE_MAX + 1] = "";
        size_t chunk_size = MIN(length, OUTPUT_CHUNK_SIZE_MAX);
        for (int step = 0; step < 3 && chunk_size < length && (line[chunk_size] & 0xc0) == 0x80; step++)
            chunk_size--; /* Do not split a UTF-8 sequence. */
        for (size_t i = 0; i < chunk_size; i++)
            chunk[i] = line[i] ? line[i] : ' ';
        struct record record;
        init_record(&record, "output");
        record_add_string(&record, "kernel", kernel);
        record_add_string(&record, "text", chunk);
        log_write(log, &record);
        program->logged_line_count++;
        line += chunk_size;
        length -= chunk_size;
    } while (length);
}

static void log_output_until(struct loaded_program *program, struct log *log, const char *kernel, size_t end)
{
    if (end <= program->logged_byte_count)
        return;
    struct line_reader line =
        create_line_reader(program->mailbox->output + program->logged_byte_count, end - program->logged_byte_count);
    while (program->logged_line_count <= OUTPUT_LINES_MAX && !platform_is_cancelled() && line_reader_read_line(&line))
        log_output_line(program, log, kernel, line.text, line.length);
    program->logged_byte_count = end;
}

void program_log_output(struct loaded_program *program, struct log *log, const char *kernel)
{
    size_t end = MIN(program->mailbox->output_size, MAILBOX_OUTPUT_SIZE);
    while (end > program->logged_byte_count && program->mailbox->output[end - 1] != '\n')
        end--;
    log_output_until(program, log, kernel, end);
}

void program_log_exit(struct loaded_program *program, struct log *log, const char *kernel)
{
    const struct mailbox *mailbox = program->mailbox;
    uint64_t size = mailbox->has_run && !mailbox->aborted ? mailbox->first_output_size : mailbox->output_size;
    log_output_until(program, log, kernel, MIN(size, MAILBOX_OUTPUT_SIZE));
    if (size > MAILBOX_OUTPUT_SIZE || program->logged_line_count > OUTPUT_LINES_MAX)
        log_error(log, kernel, "the output was truncated: the limits are 1 MiB and %d lines", OUTPUT_LINES_MAX);
    if (mailbox->failed_allocation_size)
        log_note(log, "%s: malloc could not allocate %llu bytes of a heap of %zu: --memory makes it larger", kernel,
                 (unsigned long long)mailbox->failed_allocation_size, program->heap.size);
    if (mailbox->snapshot_overflowed)
        log_error(
            log, kernel,
            "the program was stopped: its data and heap after the one-time setup exceed the %zu KiB that were free "
            "for their snapshot; a guest gets more with --guest-memory",
            (size_t)(program->snapshot.size / KIB));
    if (mailbox->status)
        log_error(log, kernel, "the program ended with status %d", (int)mailbox->status);
}
