#include "boot/console/serial_terminal.h"

#include <string.h>

#include "boot/console/keyboard.h"
#include "boot/console/serial.h"

#define AUTOWRAP_OFF "\x1b[?7l"
#define AUTOWRAP_ON  "\x1b[?7h"
#define CURSOR_UP    "\x1b[A"
#define ERASE_TO_END "\x1b[K"

/* Ends a line of a capture, but leaves a terminal's cursor on its row. A terminal without CURSOR_UP keeps the line. */
#define HIDDEN_LINE_FEED CURSOR_UP "\n"

static bool is_autowrap_off, has_status;

static void write_sequence(const char *sequence)
{
    if (!serial_get_device()->is_raw)
        serial_write_bytes(sequence, strlen(sequence));
}

void serial_terminal_write_record(const char *line, size_t length)
{
    enum { RECEIVE_FIFO_SIZE = 16 };
    /* ConOut's text may have left an unterminated line. */
    if (!is_autowrap_off || serial_get_device()->is_con_out)
        write_sequence(AUTOWRAP_OFF HIDDEN_LINE_FEED);
    is_autowrap_off = true;
    /* Polls between chunks, because an echo that overruns the FIFO could not be recognized. */
    for (size_t offset = 0; offset < length; offset += RECEIVE_FIFO_SIZE) {
        serial_write_bytes(line + offset, MIN(length - offset, RECEIVE_FIFO_SIZE));
        keyboard_poll_unshared_uart();
    }
    if (serial_get_device()->is_raw)
        serial_write_string("\n", 1);
    else
        write_sequence("\r" ERASE_TO_END HIDDEN_LINE_FEED);
}

static void erase_status(void)
{
    if (has_status)
        write_sequence(CURSOR_UP ERASE_TO_END);
    has_status = false;
}

void serial_terminal_restore_state(void)
{
    erase_status();
    if (is_autowrap_off)
        write_sequence(AUTOWRAP_ON);
    is_autowrap_off = false;
}

void serial_terminal_write_string(const char *string)
{
    serial_terminal_restore_state();
    if (!serial_get_device()->is_con_out || serial_get_device()->is_raw)
        serial_write_string(string, strlen(string));
}

void serial_terminal_write_line(enum display_style style, const char *line)
{
    erase_status();
    if (strlen(line) > DISPLAY_SCREEN_WIDTH)
        serial_terminal_restore_state();
    if (style != DISPLAY_PLAIN)
        write_sequence(display_get_escape_sequence(style));
    serial_write_string(line, strlen(line));
    if (style != DISPLAY_PLAIN)
        write_sequence(display_get_escape_sequence(DISPLAY_PLAIN));
    serial_write_string("\n", 1);
}

void serial_terminal_show_status(const char *line)
{
    erase_status();
    write_sequence(AUTOWRAP_OFF); /* Repeated for a terminal that was connected after the first record. */
    serial_terminal_write_line(DISPLAY_PLAIN, line);
    is_autowrap_off = has_status = true;
}
