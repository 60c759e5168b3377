#include "boot/console/keyboard.h"

#include <stdio.h>

#include "bench/platform/platform.h"
#include "boot/console/serial.h"
#include "lib/log/record_line.h"

enum { NO_INPUT = -1, ASCII_DELETE = 0x7f, POLL_MICROSECONDS = 200, IDLE_MICROSECONDS = 10000 };

static uint8_t queue[4 * KIB];
static size_t read_count, write_count; /* Free-running; they index `queue` modulo its size. */

/* Input that contains one of these is the image's own output. The second is the prefix of this boot's records. */
static char echo_markers[2][24] = { BANNER_PREFIX };

struct input_source {
    SIMPLE_INPUT_INTERFACE *console;
    size_t matched_lengths[ARRAY_LENGTH(echo_markers)];
    bool is_echoing;
};

static struct input_source log_port, con_in, terminals[TERMINALS_MAX];
static bool has_unreported_echo;

static int read_console(SIMPLE_INPUT_INTERFACE *console)
{
    static const uint8_t scan_code_keys[] = {
        [SCAN_UP] = KEY_UP,     [SCAN_DOWN] = KEY_DOWN, [SCAN_RIGHT] = KEY_RIGHT,   [SCAN_LEFT] = KEY_LEFT,
        [SCAN_HOME] = KEY_HOME, [SCAN_END] = KEY_END,   [SCAN_DELETE] = KEY_DELETE, [SCAN_ESC] = KEY_ESCAPE,
    };
    EFI_INPUT_KEY key;
    if (!console || console->ReadKeyStroke(console, &key) != EFI_SUCCESS)
        return NO_INPUT;
    if (key.ScanCode)
        return key.ScanCode < ARRAY_LENGTH(scan_code_keys) ? scan_code_keys[key.ScanCode] : KEY_NONE;
    return key.UnicodeChar <= ASCII_DELETE ? key.UnicodeChar : KEY_NONE;
}

/* Returns the next byte of an escape sequence, or -1 on timeout. A terminal sends a sequence without pauses. */
static int read_sequence_byte(const struct uart *uart)
{
    enum { TIMEOUT_MICROSECONDS = 50000 };
    int byte;
    for (unsigned waited = 0; (byte = uart_read_byte(uart)) < 0 && waited < TIMEOUT_MICROSECONDS;
         waited += POLL_MICROSECONDS)
        firmware.boot->Stall(POLL_MICROSECONDS);
    return byte;
}

/* Parses the parameters and final byte after ESC [ or ESC O. Other sequences, such as replies, yield KEY_NONE. */
static enum key_code read_escape_sequence(const struct uart *uart)
{
    enum { PARAMETERS_MAX = 32 };
    static const uint8_t final_byte_keys[] = {
        ['A'] = KEY_UP, ['B'] = KEY_DOWN, ['C'] = KEY_RIGHT, ['D'] = KEY_LEFT, ['F'] = KEY_END, ['H'] = KEY_HOME,
    };
    static const uint8_t parameter_keys[] = {
        ['1'] = KEY_HOME, ['3'] = KEY_DELETE, ['4'] = KEY_END, ['7'] = KEY_HOME, ['8'] = KEY_END,
    };
    int first = read_sequence_byte(uart), last = first;
    size_t parameter_count = 0;
    for (; last >= ' ' && last < '@' && parameter_count < PARAMETERS_MAX; parameter_count++)
        last = read_sequence_byte(uart);
    if (last == '~')
        return parameter_count == 1 && (size_t)first < ARRAY_LENGTH(parameter_keys) ? parameter_keys[first] : KEY_NONE;
    return (size_t)last < ARRAY_LENGTH(final_byte_keys) ? final_byte_keys[last] : KEY_NONE;
}

static int read_uart(void)
{
    const struct uart *uart = &serial_get_device()->uart;
    int byte = uart_read_byte(uart);
    if (byte != KEY_ESCAPE)
        return byte <= ASCII_DELETE ? byte : KEY_NONE;
    byte = read_sequence_byte(uart);
    if (byte == '[' || byte == 'O')
        return (int)read_escape_sequence(uart);
    return byte < ' ' ? KEY_ESCAPE : KEY_NONE;
}

static bool is_uart_polled(const struct serial_device *port)
{
    return port->uart.address && !port->firmware_reads;
}

/* Returns `key`, unless it completes an echo marker. Then the queued keys are echoes too. */
static int filter_echo(struct input_source *source, int key)
{
    for (size_t i = 0; key > KEY_NONE && i < ARRAY_LENGTH(echo_markers); i++) {
        size_t *length = &source->matched_lengths[i];
        *length = key == echo_markers[i][*length] ? *length + 1 : key == echo_markers[i][0];
        if (*length && !echo_markers[i][*length]) {
            source->is_echoing = has_unreported_echo = true;
            con_in.is_echoing |= source != &log_port || serial_get_device()->firmware_reads;
            read_count = write_count;
            return NO_INPUT;
        }
    }
    return key;
}

static int read_source(struct input_source *source)
{
    return source->is_echoing ? NO_INPUT : filter_echo(source, read_console(source->console));
}

static int read_log_uart(void)
{
    return log_port.is_echoing ? NO_INPUT : filter_echo(&log_port, read_uart());
}

/* Replaces ConIn, which would include the echoing terminal. Searches each time, because keyboards can be unplugged. */
static int read_keyboards(void)
{
    EFI_GUID text_input = EFI_SIMPLE_TEXT_INPUT_PROTOCOL_GUID;
    struct firmware_handles consoles = firmware_find_handles(text_input);
    int key = NO_INPUT;
    for (size_t i = 0; i < consoles.count && key == NO_INPUT; i++) {
        SIMPLE_INPUT_INTERFACE *console = firmware_get_protocol(consoles.items[i], text_input);
        if (console != con_in.console && !terminal_get_serial_io(consoles.items[i]) &&
            firmware_get_protocol(consoles.items[i], (EFI_GUID)EFI_DEVICE_PATH_PROTOCOL_GUID))
            key = read_console(console);
    }
    firmware_free_handles(consoles);
    return key;
}

/* Terminals are read before ConIn, so that an echo is attributed to its port. They need not be part of ConIn. */
static int read_key(void)
{
    int key = is_uart_polled(serial_get_device()) ? read_log_uart() : read_source(&log_port);
    for (size_t i = 0; i < ARRAY_LENGTH(terminals) && key == NO_INPUT; i++)
        key = read_source(&terminals[i]);
    if (key != NO_INPUT)
        return key;
    return con_in.is_echoing ? read_keyboards() : read_source(&con_in);
}

static void fill_queue(int (*read)(void))
{
    static int previous_key;
    for (size_t remaining = sizeof queue - (write_count - read_count); remaining; remaining--) {
        int key = read();
        if (key == NO_INPUT)
            return;
        if (key != KEY_NONE && !(key == '\n' && previous_key == '\r'))
            queue[write_count++ % sizeof queue] = (uint8_t)(key == '\n' ? KEY_ENTER : key == ASCII_DELETE ? '\b' : key);
        previous_key = key;
    }
}

void keyboard_poll_serial(void)
{
    if (serial_get_device()->uart.address)
        fill_queue(read_log_uart);
}

void keyboard_poll_unshared_uart(void)
{
    if (is_uart_polled(serial_get_device()))
        fill_queue(read_log_uart);
}

void keyboard_find_sources(void)
{
    log_port = (struct input_source){ .console = serial_get_device()->terminal.text_input };
    con_in = (struct input_source){ .console = firmware.system->ConIn };
    struct firmware_terminal_list list = find_firmware_terminals();
    for (size_t i = 0; i < ARRAY_LENGTH(terminals); i++) {
        SIMPLE_INPUT_INTERFACE *console = list.items[i].text_input;
        terminals[i] = (struct input_source){ .console = console == log_port.console ? nullptr : console };
    }
}

void keyboard_set_boot_id(uint32_t boot_id)
{
    (void)snprintf(echo_markers[1], sizeof echo_markers[1], RECORD_MARKER "%d:%06x:", RECORD_FORMAT_VERSION, boot_id);
}

bool keyboard_consume_echo_event(void)
{
    bool has_echo = has_unreported_echo;
    has_unreported_echo = false;
    return has_echo;
}

void keyboard_discard_input(void)
{
    fill_queue(read_key);
    read_count = write_count;
}

enum key_code keyboard_read_key(void)
{
    fill_queue(read_key);
    return read_count < write_count ? queue[read_count++ % sizeof queue] : KEY_NONE;
}

void keyboard_wait_for_input(void)
{
    /* Pasted text fills a UART's FIFO in 1.4 ms, which is less than the firmware's timer period. */
    if (is_uart_polled(serial_get_device()))
        firmware.boot->Stall(POLL_MICROSECONDS);
    else
        platform_sleep(IDLE_MICROSECONDS);
}

bool keyboard_wait_for_pasted_key(void)
{
    enum { TIMEOUT_MICROSECONDS = 30000 }; /* Longer than the firmware's polling period, shorter than a keystroke. */
    for (unsigned waited = 0; read_count == write_count && waited < TIMEOUT_MICROSECONDS; waited += POLL_MICROSECONDS) {
        firmware.boot->Stall(POLL_MICROSECONDS);
        fill_queue(read_key);
    }
    return read_count < write_count;
}

bool keyboard_consume_cancel_key(void)
{
    fill_queue(read_key);
    for (size_t index = read_count; index < write_count; index++) {
        if (queue[index % sizeof queue] == KEY_ESCAPE || queue[index % sizeof queue] == KEY_INTERRUPT) {
            read_count = index + 1;
            return true;
        }
    }
    return false;
}
