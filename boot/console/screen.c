#include "boot/console/screen.h"

#include <stdio.h>
#include <string.h>

struct screen {
    SIMPLE_TEXT_OUTPUT_INTERFACE *output;
    bool is_terminal;
    UINTN plain_attribute;
};

static struct screen screens[8];
static size_t screen_count;

static struct {
    SIMPLE_TEXT_OUTPUT_INTERFACE *output;
    UINTN mode;
} saved_modes[ARRAY_LENGTH(screens)];
static size_t saved_mode_count;

/* A style is a byte from STYLE_BASE in `pending`. It never extends past a line feed. */
enum { STYLE_BASE = 0x10 };
static char pending[32 * KIB];
static size_t pending_length;
static bool overflowed;

static char status[DISPLAY_SCREEN_WIDTH + 1];
static size_t drawn_status_length;
static bool status_changed;

void screen_leave_graphics_mode(void)
{
    enum { MODE_TEXT };
    /* EFI_CONSOLE_CONTROL_PROTOCOL, which predates UEFI 2.0. */
    EFI_GUID guid = { 0xf42f7782, 0x012e, 0x4c12, { 0x99, 0x56, 0x49, 0xf9, 0x43, 0x04, 0xf7, 0x21 } };
    struct console_control {
        EFI_STATUS(EFIAPI *GetMode)(struct console_control *, UINT32 *mode, BOOLEAN *has_graphics, BOOLEAN *is_locked);
        EFI_STATUS(EFIAPI *SetMode)(struct console_control *, UINT32 mode);
    } *control;
    UINT32 mode;
    if (firmware.boot->LocateProtocol(&guid, nullptr, (void **)&control) == EFI_SUCCESS &&
        (control->GetMode(control, &mode, &(BOOLEAN){}, &(BOOLEAN){}) != EFI_SUCCESS || mode != MODE_TEXT))
        control->SetMode(control, MODE_TEXT);
}

static bool is_style(char character)
{
    return character >= STYLE_BASE && character <= STYLE_BASE + DISPLAY_BAD;
}

static void set_style(const struct screen *screen, enum display_style style)
{
    static const uint8_t colors[] = { [DISPLAY_HEADING] = EFI_WHITE,
                                      [DISPLAY_GOOD] = EFI_LIGHTGREEN,
                                      [DISPLAY_WARNING] = EFI_YELLOW,
                                      [DISPLAY_BAD] = EFI_LIGHTRED };
    screen->output->SetAttribute(screen->output, style == DISPLAY_PLAIN ? screen->plain_attribute : colors[style]);
}

static void output_string(const struct screen *screen, const char *string, const char *end)
{
    while (string < end) {
        if (is_style(*string)) {
            set_style(screen, (enum display_style)(*string++ - STYLE_BASE));
            continue;
        }
        CHAR16 units[256];
        size_t count = 0;
        for (; string < end && !is_style(*string) && count + 2 < ARRAY_LENGTH(units); string++) {
            if (*string == '\n')
                units[count++] = '\r';
            units[count++] = *string > 0 ? (CHAR16)*string : '?';
        }
        units[count] = '\0';
        screen->output->OutputString(screen->output, units);
    }
}

static void add_screen(SIMPLE_TEXT_OUTPUT_INTERFACE *output, bool is_terminal)
{
    if (output && screen_count < ARRAY_LENGTH(screens))
        screens[screen_count++] =
            (struct screen){ output, is_terminal,
                             output->Mode->Attribute ? (UINTN)output->Mode->Attribute : EFI_LIGHTGRAY };
}

/* A terminal that may be on the log's UART gets only the port's name, because its tables would be doubled. */
static void add_other_terminal(SIMPLE_TEXT_OUTPUT_INTERFACE *output, const struct serial_device *port)
{
    if (port->source) {
        char name[SERIAL_NAME_SIZE], line[DISPLAY_SCREEN_WIDTH];
        (void)snprintf(line, sizeof line, "pmuboot: the log is on serial port %s\n", serial_format_name(port, name));
        output_string(&(struct screen){ .output = output }, line, strchr(line, '\0'));
    }
    if (port->terminal.serial_io || !port->firmware_reads)
        add_screen(output, true);
}

/* ConOut multiplexes all consoles. If one of them is a serial port, each is used directly. */
void screen_find_consoles(const struct serial_device *port)
{
    EFI_GUID text_output = EFI_SIMPLE_TEXT_OUTPUT_PROTOCOL_GUID;
    struct firmware_handles consoles = firmware_find_handles(text_output);
    bool redirected = false;
    screen_count = 0;
    for (size_t i = 0; i < consoles.count; i++) {
        SIMPLE_TEXT_OUTPUT_INTERFACE *console = firmware_get_protocol(consoles.items[i], text_output);
        SERIAL_IO_INTERFACE *serial_io = terminal_get_serial_io(consoles.items[i]);
        redirected |= serial_io != nullptr;
        if (serial_io && serial_io != port->terminal.serial_io)
            add_other_terminal(console, port);
        else if (!serial_io && console != firmware.system->ConOut &&
                 firmware_get_protocol(consoles.items[i], (EFI_GUID)EFI_DEVICE_PATH_PROTOCOL_GUID))
            add_screen(console, false);
    }
    firmware_free_handles(consoles);
    if (!redirected) {
        screen_count = 0;
        if (!(port->is_con_out && port->is_raw))
            add_screen(firmware.system->ConOut, port->is_con_out);
    }
}

static struct text_size query_mode(SIMPLE_TEXT_OUTPUT_INTERFACE *output, INT32 mode)
{
    UINTN columns, rows;
    if (output->QueryMode(output, (UINTN)mode, &columns, &rows) != EFI_SUCCESS)
        return (struct text_size){};
    return (struct text_size){ columns, rows };
}

/* Every console supports 80 by 25. */
static struct text_size get_screen_size(const struct screen *screen)
{
    struct text_size size =
        screen->is_terminal ? (struct text_size){} : query_mode(screen->output, screen->output->Mode->Mode);
    return (struct text_size){ MAX(size.columns, 80), MAX(size.rows, 25) };
}

struct text_size screen_get_size(void)
{
    struct text_size common = {};
    for (size_t i = 0; i < screen_count; i++) {
        struct text_size size = get_screen_size(&screens[i]);
        common = i ? (struct text_size){ MIN(common.columns, size.columns), MIN(common.rows, size.rows) } : size;
    }
    return common;
}

static INT32 find_largest_mode(SIMPLE_TEXT_OUTPUT_INTERFACE *output)
{
    enum { MODE_COUNT_MAX = 256 };
    INT32 largest_mode = output->Mode->Mode;
    struct text_size largest = query_mode(output, largest_mode);
    for (INT32 mode = 0; mode < MIN(output->Mode->MaxMode, MODE_COUNT_MAX); mode++) {
        struct text_size size = query_mode(output, mode);
        if (size.columns * size.rows > largest.columns * largest.rows) {
            largest_mode = mode;
            largest = size;
        }
    }
    return largest_mode;
}

bool screen_select_largest_mode(void)
{
    for (size_t i = 0; i < screen_count; i++) {
        SIMPLE_TEXT_OUTPUT_INTERFACE *output = screens[i].output;
        INT32 old_mode = output->Mode->Mode, mode = screens[i].is_terminal ? old_mode : find_largest_mode(output);
        if (mode != old_mode && output->SetMode(output, (UINTN)mode) == EFI_SUCCESS)
            saved_modes[saved_mode_count++] = (typeof(*saved_modes)){ output, (UINTN)old_mode };
    }
    return saved_mode_count > 0;
}

void screen_restore_mode(void)
{
    while (saved_mode_count) {
        auto saved = saved_modes[--saved_mode_count];
        saved.output->SetMode(saved.output, saved.mode);
    }
}

void screen_show_cursor(void)
{
    for (size_t i = 0; i < screen_count; i++)
        screens[i].output->EnableCursor(screens[i].output, true);
}

static void append_string(const char *string)
{
    for (; screen_count && *string; string++) {
        if (pending_length == sizeof pending) {
            pending_length /= 2;
            memcpy(pending, pending + pending_length, pending_length);
            overflowed = true;
        }
        pending[pending_length++] = *string;
    }
}

/* Overwrites the drawn status line with `line`. Firmware consoles have no call that erases a row. */
static void append_status(const char *line)
{
    char row[sizeof status + 2];
    (void)snprintf(row, sizeof row, "%-*s\r", (int)drawn_status_length, line);
    if (*line || drawn_status_length)
        append_string(row);
    drawn_status_length = strlen(line);
    status_changed = false;
}

void screen_write_string(const char *string)
{
    append_status("");
    append_string(string);
}

void screen_write_line(enum display_style style, const char *line)
{
    screen_write_string((char[]){ (char)(style == DISPLAY_PLAIN ? '\0' : STYLE_BASE + style), '\0' });
    append_string(line);
    append_string(style == DISPLAY_PLAIN ? "\n" : (char[]){ STYLE_BASE + DISPLAY_PLAIN, '\n', '\0' });
}

void screen_show_status(const char *line)
{
    (void)snprintf(status, sizeof status, "%s", line);
    status_changed = true;
}

/* A terminal gets every line, because it has a scrollback buffer. */
static void flush_to_screen(const struct screen *screen)
{
    size_t rows = screen->is_terminal ? SIZE_MAX : get_screen_size(screen).rows, start = pending_length;
    for (size_t lines = 0; start && (pending[start - 1] != '\n' || ++lines < rows);)
        start--;
    if (!start && overflowed)
        while (start < pending_length && pending[start++] != '\n')
            continue;
    if (start)
        screen->output->ClearScreen(screen->output);
    output_string(screen, pending + start, pending + pending_length);
}

void screen_flush_buffer(void)
{
    if (status_changed)
        append_status(status);
    for (size_t i = 0; pending_length && i < screen_count; i++)
        flush_to_screen(&screens[i]);
    pending_length = 0;
    overflowed = false;
}
