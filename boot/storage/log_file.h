/* The log file on the boot volume, always newly created. After an I/O error it is closed and writes are ignored. */
#pragma once

#include "lib/math/base.h"

/* A second call has no effect. */
void open_log_file(void);
void close_log_file(void);

void log_file_write_line(const char *line, size_t length);

/* Flushes the buffered lines and the file size to the medium. */
void flush_log_file(void);

/* nullptr if the file is not open. */
const char *log_file_get_name(void);

/* Returns the error that closed the file or prevented its creation, or nullptr. */
const char *log_file_get_error(void);
