/* The terminals that firmware runs on serial ports when its console is redirected. */
#pragma once

#include "boot/uefi/firmware.h"
#include "boot/uefi/uart.h"

struct firmware_terminal {
    SERIAL_IO_INTERFACE *serial_io;
    SIMPLE_INPUT_INTERFACE *text_input;
};

enum { TERMINALS_MAX = 8 };

struct firmware_terminal_list {
    struct firmware_terminal items[TERMINALS_MAX];
    size_t count;
};

struct firmware_terminal_list find_firmware_terminals(void);

/* Returns the serial port that `console` is attached to, or nullptr. */
SERIAL_IO_INTERFACE *terminal_get_serial_io(EFI_HANDLE console);

enum terminal_match { TERMINAL_ON_OTHER_PORT, TERMINAL_ON_UART, TERMINAL_UNKNOWN };

/* UEFI does not expose a port's address, so this toggles RTS through `terminal` and checks whether `uart` follows. */
enum terminal_match terminal_match_uart(const struct firmware_terminal *terminal, const struct uart *uart);

/* For firmware that exposes no terminals, such as U-Boot: tests in loopback mode whether ConOut writes to `uart`. */
bool is_con_out_on_uart(struct uart *uart);
