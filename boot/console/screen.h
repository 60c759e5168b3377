/* Buffered output to the firmware's text consoles, except the one on the log's serial port. */
#pragma once

#include "boot/console/serial_discovery.h"
#include "lib/log/display.h"

struct text_size {
    size_t columns, rows;
};

/* Makes text visible on firmware that starts applications in graphics mode, as Apple's does. */
void screen_leave_graphics_mode(void);

/* Call again when the log moves to another `port`. */
void screen_find_consoles(const struct serial_device *port);

/* The size that fits every screen; zero without a screen. */
struct text_size screen_get_size(void);

/* Leaves serial terminals alone, because their real size is unknown. Returns whether a screen was cleared. */
bool screen_select_largest_mode(void);
void screen_restore_mode(void);

void screen_show_cursor(void);

/* These erase the status line. */
void screen_write_string(const char *string);
void screen_write_line(enum display_style style, const char *line);

/* Replaces the status line, which is the cursor's row. */
void screen_show_status(const char *line);

/* Omits the lines that would immediately scroll off the screen, because scrolling is slow. */
void screen_flush_buffer(void);
