/* The output for a person, formatted separately for the screen and the serial terminal: tables, a status line, and
 * pages. Paging never blocks: the command completes, and its remaining lines wait at the prompt. */
#pragma once

#include "lib/log/record.h"

/* Call after the screens or the serial port have changed. */
void views_update_devices(void);

void views_show_record(const struct record *record);

/* Whether the last record was followed by a summary. */
bool views_has_shown_summary(void);

/* `string` consists of whole lines. */
void views_print_lines(const char *string);

/* Call before writing to a device directly. */
void views_flush_rows(void);

/* Discards the previous command's lines, and holds back the lines after the first page. */
void views_begin_paging(void);

/* Shows the held lines, and every later one as it is printed. They can still be paged after views_end_paging. */
void views_stream_lines(void);
void views_end_paging(void);

void views_show_next_page(void);

/* If lines remain, says so to the right of `column` on the cursor's row, and returns true. */
bool views_show_paging_hint(size_t column);

void views_free_lines(void);
