/* Extracts the intact records from a terminal capture. A line is a record only if its checksum is valid. */
#pragma once

#include "lib/log/record_line.h"

enum { SCANNER_BUFFER_SIZE = 128 * 1024 };

/* Set `line_callback` and `context`, and zero the other members. */
struct log_scanner {
    /* Not called for lines without a record marker. The record is valid only for RECORD_LINE_VALID. */
    void (*line_callback)(void *context, enum record_line_status, const struct record *, struct record_id);
    void *context;

    size_t scan_offset, size; /* `buffer` is unscanned from `scan_offset` to `size`. */
    char buffer[SCANNER_BUFFER_SIZE];
};

/* The records found do not depend on how the input is split between calls. */
void log_scanner_feed_bytes(struct log_scanner *scanner, const char *bytes, size_t size);

/* Ends one input; another can follow. */
void log_scanner_finish_input(struct log_scanner *scanner);
