#include "boot/uefi/uart.h"

#include "boot/uefi/firmware.h"
#include "boot/uefi/x86.h"

enum uart_register { DATA, FIFO_CONTROL = 2, LINE_CONTROL, MODEM_CONTROL, LINE_STATUS, SCRATCH = 7 };
#define INTERRUPT_ID FIFO_CONTROL /* When read. */
#define DIVISOR_LOW  DATA         /* While LCR_DLAB is set. */
#define DIVISOR_HIGH (DATA + 1)

enum {
    FCR_ENABLE = 0x01,
    FCR_CLEAR_FIFOS = 0x06,
    FCR_TRIGGER_14 = 0xc0,
    IIR_FIFO = 0xc0,
    LCR_8_BITS = 0x03,
    LCR_DLAB = 0x80,
    MCR_DTR = 0x01,
    MCR_RTS = 0x02,
    MCR_LOOPBACK = 0x10,
    LSR_DATA_READY = 0x01,
    LSR_RECEIVE_ERRORS = 0x1c, /* Parity error, framing error, break. */
    LSR_THR_EMPTY = 0x20,
    LSR_TRANSMITTER_EMPTY = 0x40,
};

enum { FIFO_SIZE = 16, PC_CLOCK = 1843200, CLOCKS_PER_BIT = 16 };

static uint8_t read_uart_register(const struct uart *uart, unsigned index)
{
    uint64_t address = uart->address + index * uart->stride;
    if (!uart->is_mmio)
        return ioport_read_u8((uint16_t)address);
    if (uart->stride == sizeof(uint32_t))
        return (uint8_t)(*(volatile uint32_t *)address);
    return uart->stride == sizeof(uint16_t) ? (uint8_t)(*(volatile uint16_t *)address) : *(volatile uint8_t *)address;
}

static void write_uart_register(const struct uart *uart, unsigned index, uint8_t value)
{
    uint64_t address = uart->address + index * uart->stride;
    if (!uart->is_mmio)
        ioport_write_u8((uint16_t)address, value);
    else if (uart->stride == sizeof(uint32_t))
        *(volatile uint32_t *)address = value;
    else if (uart->stride == sizeof(uint16_t))
        *(volatile uint16_t *)address = value;
    else
        *(volatile uint8_t *)address = value;
}

static bool test_scratch_register(const struct uart *uart, uint8_t pattern)
{
    write_uart_register(uart, SCRATCH, pattern);
    return read_uart_register(uart, SCRATCH) == pattern;
}

bool uart_is_present(const struct uart *uart)
{
    uint8_t saved_value = read_uart_register(uart, SCRATCH);
    bool present = test_scratch_register(uart, 0x55) && test_scratch_register(uart, 0xaa);
    write_uart_register(uart, SCRATCH, saved_value);
    return present;
}

/* Writes *divisor unless it is nullptr, and returns the old divisor. */
static uint16_t exchange_divisor(const struct uart *uart, const uint16_t *divisor, uint8_t line_control)
{
    /* The firmware's terminal polls from a timer event, and would read the divisor latch as input. */
    EFI_TPL old_tpl = firmware.boot->RaiseTPL(TPL_HIGH_LEVEL);
    write_uart_register(uart, LINE_CONTROL, line_control | LCR_DLAB);
    uint16_t old_divisor =
        (uint16_t)(read_uart_register(uart, DIVISOR_HIGH) << 8 | read_uart_register(uart, DIVISOR_LOW));
    if (divisor) {
        write_uart_register(uart, DIVISOR_LOW, (uint8_t)*divisor);
        write_uart_register(uart, DIVISOR_HIGH, (uint8_t)(*divisor >> 8));
    }
    write_uart_register(uart, LINE_CONTROL, line_control);
    firmware.boot->RestoreTPL(old_tpl);
    return old_divisor;
}

bool uart_is_configured(const struct uart *uart)
{
    uint8_t line_control = read_uart_register(uart, LINE_CONTROL);
    return (line_control & (LCR_8_BITS | LCR_DLAB)) == LCR_8_BITS && exchange_divisor(uart, nullptr, line_control);
}

bool uart_is_rts_set(const struct uart *uart)
{
    return read_uart_register(uart, MODEM_CONTROL) & MCR_RTS;
}

static bool has_fifo(const struct uart *uart)
{
    return (read_uart_register(uart, INTERRUPT_ID) & IIR_FIFO) == IIR_FIFO;
}

/* The timeout is long because virtual ports and BMCs stall while their reader is busy. */
static bool wait_for_line_status(struct uart *uart, uint8_t status)
{
    enum { POLL_MICROSECONDS = 10, TIMEOUT_MICROSECONDS = 10000000 };
    for (unsigned waited = 0; !(read_uart_register(uart, LINE_STATUS) & status); waited += POLL_MICROSECONDS) {
        if (uart->timed_out || waited >= TIMEOUT_MICROSECONDS) {
            uart->timed_out = true;
            return false;
        }
        firmware.boot->Stall(POLL_MICROSECONDS);
    }
    uart->timed_out = false;
    return true;
}

void uart_open_port(struct uart *uart, uint32_t baud, uint32_t clock)
{
    uart->programmed = baud != 0;
    if (uart->programmed) {
        uint64_t baud_clock = (uint64_t)baud * CLOCKS_PER_BIT;
        uint16_t divisor =
            (uint16_t)MIN(MAX(((clock ? clock : PC_CLOCK) + baud_clock / 2) / baud_clock, 1), UINT16_MAX);
        uart->saved.line_control = read_uart_register(uart, LINE_CONTROL);
        uart->saved.modem_control = read_uart_register(uart, MODEM_CONTROL);
        uart->saved.fifo = has_fifo(uart);
        if (uart_is_configured(uart))
            uart_drain_output(uart);
        uart->saved.divisor = exchange_divisor(uart, &divisor, LCR_8_BITS);
        write_uart_register(uart, MODEM_CONTROL, MCR_DTR | MCR_RTS);
        if (!uart->saved.fifo)
            write_uart_register(uart, FIFO_CONTROL, FCR_ENABLE);
    }
    uart->fifo_size = has_fifo(uart) ? FIFO_SIZE : 1;
}

void uart_close_port(struct uart *uart)
{
    uart_drain_output(uart);
    if (!uart->programmed)
        return;
    (void)exchange_divisor(uart, &uart->saved.divisor, uart->saved.line_control);
    write_uart_register(uart, MODEM_CONTROL, uart->saved.modem_control);
    if (!uart->saved.fifo)
        write_uart_register(uart, FIFO_CONTROL, 0);
}

void uart_write_bytes(struct uart *uart, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size && wait_for_line_status(uart, LSR_THR_EMPTY);)
        for (size_t end = MIN(i + uart->fifo_size, size); i < end; i++)
            write_uart_register(uart, DATA, (uint8_t)bytes[i]);
}

void uart_reset_and_write(const struct uart *uart, const void *bytes, size_t size)
{
    write_uart_register(uart, FIFO_CONTROL, FCR_ENABLE | FCR_CLEAR_FIFOS | FCR_TRIGGER_14);
    for (size_t i = 0; i < size; i++)
        write_uart_register(uart, DATA, ((const uint8_t *)bytes)[i]);
}

void uart_drain_output(struct uart *uart)
{
    (void)wait_for_line_status(uart, LSR_TRANSMITTER_EMPTY);
}

int uart_read_byte(const struct uart *uart)
{
    uint8_t status = read_uart_register(uart, LINE_STATUS);
    if (!(status & LSR_DATA_READY))
        return -1;
    uint8_t byte = read_uart_register(uart, DATA);
    return status & LSR_RECEIVE_ERRORS ? -1 : byte;
}

void uart_set_loopback(struct uart *uart, bool enabled)
{
    uart_drain_output(uart);
    uint8_t modem_control = read_uart_register(uart, MODEM_CONTROL) & (uint8_t)~MCR_LOOPBACK;
    write_uart_register(uart, MODEM_CONTROL, modem_control | (enabled ? MCR_LOOPBACK : 0));
}
