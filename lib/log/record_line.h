/* A record as one ASCII line of the log. docs/log.md describes the format:
 *     PB1:3fa2c1:17 result kernel=imul_latency event=cycles value=3 *520162fd */
#pragma once

#include "lib/log/record.h"

#define RECORD_MARKER "PB" /* The format version follows it. */

enum {
    RECORD_FORMAT_VERSION = 1,
    RECORD_LINE_SIZE = 4 * RECORD_STORAGE_SIZE + 1024, /* Holds any line and its terminator. */
};

struct record_id {
    uint32_t boot_id;  /* 24 bits that identify the boot. */
    uint64_t sequence; /* From 1. */
};

/* Writes a terminated line with no line end, and returns its length. */
size_t record_encode_line(char line[RECORD_LINE_SIZE], const struct record *record, struct record_id id);

enum record_line_status {
    RECORD_LINE_VALID,
    RECORD_LINE_NOT_A_RECORD, /* Does not begin like a record. */
    RECORD_LINE_CORRUPT,
    RECORD_LINE_NEWER_VERSION, /* Intact, but of a later format version. */
};

/* Decodes the record at `line`. If it is intact, *consumed is its length; other text may follow. For a corrupt line,
 * *id is unverified. Decoded types and keys are printable ASCII without spaces, quotes or backslashes. */
enum record_line_status record_decode_line(const char *line, size_t length, struct record *record, struct record_id *id,
                                           size_t *consumed);
