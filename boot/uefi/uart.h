/* A polled driver for 16550-compatible UARTs, with port I/O or MMIO. */
#pragma once

#include "lib/math/base.h"

struct uart {
    uint64_t address;
    bool is_mmio;
    unsigned stride;    /* The register spacing and access width, in bytes. */
    unsigned fifo_size; /* The transmit FIFO's capacity, in bytes. */
    bool timed_out;     /* Set by a timeout; disables waiting until the UART is ready again. */
    bool programmed;    /* uart_open_port changed the settings, and `saved` holds the old ones. */
    struct {
        uint8_t line_control, modem_control;
        uint16_t divisor;
        bool fifo;
    } saved;
};

bool uart_is_present(const struct uart *uart);

/* Whether the UART has a nonzero divisor and 8 data bits. */
bool uart_is_configured(const struct uart *uart);
bool uart_is_rts_set(const struct uart *uart);

/* A `baud` of 0 keeps all settings; any other value also sets 8N1. A `clock` of 0 means 1.8432 MHz. */
void uart_open_port(struct uart *uart, uint32_t baud, uint32_t clock);
void uart_close_port(struct uart *uart);

void uart_write_bytes(struct uart *uart, const char *bytes, size_t size);

/* Clears both FIFOs and queues at most 16 bytes. Never waits, and makes no firmware call. */
void uart_reset_and_write(const struct uart *uart, const void *bytes, size_t size);

/* Waits until the transmit shift register is empty. */
void uart_drain_output(struct uart *uart);

/* Returns the next received byte, or -1. Makes no firmware call. */
int uart_read_byte(const struct uart *uart);

/* In loopback mode the UART receives what it transmits, and the line stays idle. Drains the output first. */
void uart_set_loopback(struct uart *uart, bool enabled);
