/* ACPI's Multiple APIC Description Table. All lengths are validated. */
#pragma once

#include "lib/math/base.h"

struct madt_summary {
    unsigned cpu_count;      /* Enabled logical CPUs. */
    uint32_t ioapic_address; /* Of the I/O APIC that starts at interrupt 0; 0 if there is none. */
    uint32_t rtc_interrupt;  /* The global system interrupt of ISA IRQ 8. */
};

/* `table` may be nullptr. Parsing stops at the first entry with an invalid length. */
struct madt_summary madt_parse_table(const void *table, size_t length);
