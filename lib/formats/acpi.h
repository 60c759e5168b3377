/* ACPI table parsing. All lengths and pointers are validated. */
#pragma once

#include "lib/math/base.h"

/* Maps `size` bytes of physical memory, or returns nullptr if any are inaccessible. */
typedef const void *acpi_mapper(uint64_t address, size_t size);

/* The first table of that signature under the root pointer at `rsdp`, or nullptr. *length includes its header. */
const void *acpi_find_table(acpi_mapper *map, uint64_t rsdp, const char signature[4], size_t *length);

/* The console that the Serial Port Console Redirection table names. */
struct acpi_console {
    bool is_mmio; /* Otherwise `address` is an I/O port. */
    uint64_t address;
    unsigned stride;      /* Bytes from one register to the next. */
    uint32_t baud, clock; /* 0 if unspecified. */
};

/* Fails if redirection is off or the UART is not like a 16550. */
[[nodiscard]] bool acpi_read_spcr(const void *table, size_t length, struct acpi_console *console);
