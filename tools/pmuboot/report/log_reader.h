/* Groups the intact records of a log by boot, drops duplicates, and reports missing records in `gap` records. */
#pragma once

#include <stdio.h>

#include "lib/text/error.h"
#include "tools/pmuboot/report/log_scanner.h"

/* The boot that a record comes from. */
struct boot_origin {
    const char *log_path; /* nullptr unless several logs are read. */
    uint64_t boot_number; /* From 1, counted across all logs. */
    char boot_id[8];
    char cpu[64], pmu[16]; /* Both are "unknown" if the machine record is lost. */
    bool emulated;
};

void boot_origin_set_machine(struct boot_origin *origin, const struct record *machine);

enum { LOG_READER_HISTORY_SIZE = 4096 };

struct log_reader {
    void (*record_callback)(void *context, const struct boot_origin *origin, const struct record *record);
    void *context;
    struct boot_origin origin;
    bool keeps_shared_records; /* Otherwise a record with a `cpu_list` is repeated for each of its cores. */
    uint64_t gap_count;
    bool ended; /* The last record was an `end`. */

    const char *name; /* Of the log, for messages. */
    uint64_t record_count, newer_format_count;
    struct record_id last_id;    /* Its sequence is 0 outside a boot. */
    struct record_id damaged_id; /* The ID in a damaged line, if no new record has followed it. */
    bool has_damaged;
    char running_kernel[128]; /* From the last record, if that was a `start`. */
    struct log_history_entry {
        uint64_t boot_number, sequence;
        uint32_t checksum;
    } history[LOG_READER_HISTORY_SIZE];
    struct log_scanner scanner;
};

/* The caller frees the reader with free(). */
struct log_reader *log_reader_open(void (*record_callback)(void *, const struct boot_origin *, const struct record *),
                                   void *context);
void log_reader_feed_bytes(struct log_reader *reader, const void *bytes, size_t size);

/* Ends one log; another can follow. Fails if the log had no record, or had records of a newer format version. */
[[nodiscard]] bool log_reader_finish_input(struct log_reader *reader, struct error *error);

/* Reads and finishes the file at `path`, or standard input for "-". Flushes `output` before a read that may block.
 * SIGINT, SIGTERM and SIGHUP end a stream like end-of-file. */
[[nodiscard]] bool log_reader_read_file(struct log_reader *reader, const char *path, FILE *output, struct error *error);
