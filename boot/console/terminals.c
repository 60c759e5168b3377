#include "boot/console/terminals.h"

SERIAL_IO_INTERFACE *terminal_get_serial_io(EFI_HANDLE console)
{
    EFI_GUID serial_io = EFI_SERIAL_IO_PROTOCOL_GUID;
    EFI_DEVICE_PATH *path = firmware_get_protocol(console, (EFI_GUID)EFI_DEVICE_PATH_PROTOCOL_GUID);
    EFI_HANDLE port;
    if (!path || firmware.boot->LocateDevicePath(&serial_io, &path, &port) != EFI_SUCCESS)
        return nullptr;
    return firmware_get_protocol(port, serial_io);
}

struct firmware_terminal_list find_firmware_terminals(void)
{
    EFI_GUID text_input = EFI_SIMPLE_TEXT_INPUT_PROTOCOL_GUID;
    struct firmware_terminal_list terminals = {};
    struct firmware_handles consoles = firmware_find_handles(text_input);
    for (size_t i = 0; i < consoles.count && terminals.count < ARRAY_LENGTH(terminals.items); i++) {
        SERIAL_IO_INTERFACE *port = terminal_get_serial_io(consoles.items[i]);
        if (port)
            terminals.items[terminals.count++] =
                (struct firmware_terminal){ port, firmware_get_protocol(consoles.items[i], text_input) };
    }
    firmware_free_handles(consoles);
    return terminals;
}

enum terminal_match terminal_match_uart(const struct firmware_terminal *terminal, const struct uart *uart)
{
    SERIAL_IO_INTERFACE *port = terminal->serial_io;
    UINT32 saved_control;
    if (port->GetControl(port, &saved_control) != EFI_SUCCESS)
        return TERMINAL_UNKNOWN;
    UINT32 base_control = saved_control & (EFI_SERIAL_DATA_TERMINAL_READY | EFI_SERIAL_HARDWARE_FLOW_CONTROL_ENABLE);
    if (port->SetControl(port, base_control | EFI_SERIAL_REQUEST_TO_SEND) != EFI_SUCCESS)
        return TERMINAL_UNKNOWN;
    bool rts_was_set = uart_is_rts_set(uart);
    port->SetControl(port, base_control);
    bool rts_was_cleared = !uart_is_rts_set(uart);
    port->SetControl(port, base_control | (saved_control & EFI_SERIAL_REQUEST_TO_SEND));
    return rts_was_set && rts_was_cleared ? TERMINAL_ON_UART : TERMINAL_ON_OTHER_PORT;
}

/* Returns whether `expected` was among the bytes in the receive FIFO. */
static bool drain_input(const struct uart *uart, int expected)
{
    enum { FIFO_SIZE_MAX = 256 };
    bool found = false;
    for (int count = 0, byte; count < FIFO_SIZE_MAX && (byte = uart_read_byte(uart)) >= 0; count++)
        found |= byte == expected;
    return found;
}

bool is_con_out_on_uart(struct uart *uart)
{
    enum { CHARACTER_MICROSECONDS = 1100 }; /* At 9600 baud. */
    SIMPLE_TEXT_OUTPUT_INTERFACE *con_out = firmware.system->ConOut;
    if (!con_out || !uart_is_configured(uart))
        return false;
    EFI_TPL old_tpl = firmware.boot->RaiseTPL(TPL_NOTIFY); /* The firmware's input polling would take the byte. */
    uart_set_loopback(uart, true);
    (void)drain_input(uart, '\r');
    con_out->OutputString(con_out, (CHAR16[]){ '\r', '\0' });
    firmware.boot->Stall(CHARACTER_MICROSECONDS);
    uart_drain_output(uart);
    bool is_received = drain_input(uart, '\r');
    uart_set_loopback(uart, false);
    firmware.boot->RestoreTPL(old_tpl);
    return is_received;
}
