#include "boot/console/serial.h"

#include <string.h>

static struct serial_device port;
static struct serial_config current_config = { .kind = SERIAL_OFF };

void serial_close_port(void)
{
    if (port.uart.address)
        uart_close_port(&port.uart);
    serial_release_device(&port);
    port = (struct serial_device){};
}

static bool open_port(const struct serial_config *config, struct error *error)
{
    struct serial_device device;
    if (!serial_find_device(config, &device, error))
        return false;
    port = device;
    current_config = *config;
    if (port.uart.address)
        uart_open_port(&port.uart, port.baud, port.clock);
    serial_write_string("\n", 1); /* The firmware may have left an unterminated line. */
    return true;
}

bool serial_is_selected(const struct serial_config *config)
{
    return config->kind == current_config.kind && config->stride == current_config.stride &&
           config->address == current_config.address && config->baud == current_config.baud &&
           config->clock == current_config.clock && config->is_raw == current_config.is_raw;
}

bool serial_select_port(const struct serial_config *config, struct error *error)
{
    serial_close_port(); /* First, because `config` may select the same port at another baud rate. */
    if (open_port(config, error))
        return true;
    (void)open_port(&current_config, &(struct error){});
    return false;
}

void serial_write_bytes(const char *bytes, size_t size)
{
    if (port.uart.address) {
        uart_write_bytes(&port.uart, bytes, size);
        return;
    }
    /* The firmware's driver has its own timeout. */
    for (UINTN written = 1; port.source && size && written; bytes += written, size -= written) {
        written = size;
        EFI_STATUS status = port.terminal.serial_io->Write(port.terminal.serial_io, &written, (void *)bytes);
        if (status != EFI_SUCCESS && status != EFI_TIMEOUT)
            return;
    }
}

void serial_write_string(const char *string, size_t length)
{
    for (const char *end = string + length; port.source && string < end;) {
        const char *line_feed = memchr(string, '\n', (size_t)(end - string));
        serial_write_bytes(string, (size_t)((line_feed ? line_feed : end) - string));
        if (!line_feed)
            return;
        serial_write_bytes("\r\n", 2);
        string = line_feed + 1;
    }
}

void serial_drain_output(void)
{
    enum { FIFO_MICROSECONDS = 20000 }; /* 16 bytes at 9600 baud; the firmware's driver has no drain call. */
    if (port.uart.address)
        uart_drain_output(&port.uart);
    else if (port.source)
        firmware.boot->Stall(FIFO_MICROSECONDS);
}

const struct serial_device *serial_get_device(void)
{
    return &port;
}

void serial_add_record_fields(struct record *record)
{
    record_add_string(record, "serial", serial_format_name(&port, (char[SERIAL_NAME_SIZE]){}));
    if (port.uart.address)
        record_add_string(record, "serial_source", port.source);
}
