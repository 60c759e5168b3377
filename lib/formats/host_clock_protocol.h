/* The protocol by which the image queries its CPU time from the Linux command that started QEMU. Guest clocks cannot
 * measure this: they also advance while the host runs other tasks. The guest sends a duration to a 16550 UART, and
 * receives the CPU time of QEMU's busiest thread during the last interval of that duration. Both are little-endian
 * uint64_t, in microseconds. An empty ACPI table announces the UART. */
#pragma once

#define HOST_CLOCK_ACPI_SIGNATURE "PMUB"

enum { HOST_CLOCK_PORT = 0x580 };
