#include "boot/cpu/host_clock.h"

#include "boot/uefi/firmware.h"
#include "boot/uefi/timer.h"
#include "boot/uefi/uart.h"
#include "lib/formats/host_clock_protocol.h"

static const struct uart uart = { .address = HOST_CLOCK_PORT, .stride = 1 };
static bool present;

void host_clock_detect_device(void)
{
    present = firmware_find_acpi_table(HOST_CLOCK_ACPI_SIGNATURE, &(size_t){}) != nullptr;
}

/* POLLS_MIN is required too, because the TSC can pass the deadline while QEMU is stopped. */
static int read_byte(void)
{
    enum { TIMEOUT_MICROSECONDS = 5000000, POLLS_MIN = 1000000 };
    uint64_t deadline = compute_deadline(TIMEOUT_MICROSECONDS);
    int byte = -1;
    for (uint64_t polls = 0; byte < 0 && (polls < POLLS_MIN || cpu_read_tsc() < deadline); polls++)
        byte = uart_read_byte(&uart);
    return byte;
}

uint64_t host_clock_get_running_ticks(uint64_t elapsed_ticks)
{
    if (!present)
        return elapsed_ticks;
    uint64_t elapsed = convert_ticks_to_us(elapsed_ticks), running = 0;
    uart_reset_and_write(&uart, &elapsed, sizeof elapsed);
    for (unsigned shift = 0; shift < 64; shift += 8) {
        int byte = read_byte();
        if (byte < 0) {
            present = false; /* A late reply would be matched to the next request. */
            return elapsed_ticks;
        }
        running |= (uint64_t)byte << shift;
    }
    return running < elapsed ? convert_us_to_ticks(running) : elapsed_ticks;
}
