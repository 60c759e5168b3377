/* Console output: records to the serial port and the log file, tables to the screen and the serial terminal. */
#pragma once

#include "bench/cli/serial_config.h"
#include "bench/session/session.h"

/* Falls back to SERIAL_AUTO if the port of `config` is absent. Log file errors are written to `log` as notes. */
void open_console(const struct serial_config *config, struct log *log);
void close_console(void);

/* Writes `string` to the screen and the serial port, unbuffered. */
void console_print_string(const char *string);

/* Writes the line "pmuboot: STAGE" to every output and flushes them. Call it before a step that could hang. */
void console_print_stage(const char *stage);

/* Resets platform_is_cancelled to false, and pages the output until views_end_paging. */
void console_begin_command(void);

/* Reports a newly detected echoing serial port, and returns whether there was one. */
bool console_report_echo(void);

/* Reads and runs commands until one ends `session`. */
void run_prompt(struct session *session);
