/* Shares the log's serial port between records and text for a person. Each record is one line of a capture, but
 * erases itself from an ANSI terminal. A raw port gets no escape sequences. */
#pragma once

#include "lib/log/display.h"

void serial_terminal_write_record(const char *line, size_t length);

/* These erase the status line. */
void serial_terminal_write_string(const char *string);
void serial_terminal_write_line(enum display_style style, const char *line);

/* Replaces the status line, which is the row above the cursor. */
void serial_terminal_show_status(const char *line);

/* Erases the status line and turns autowrap on again. */
void serial_terminal_restore_state(void);
