/* All CPUID leaves of the current CPU, and their compact text form in the log. */
#pragma once

#include "pmu/cpu/cpu.h"

enum { CPUID_DUMP_ROWS_MAX = 256, CPUID_ROW_STRING_SIZE = 64 };

struct cpuid_row {
    uint32_t leaf, subleaf;
    struct cpuid value;
};

struct cpuid_dump {
    size_t row_count;
    struct cpuid_row rows[CPUID_DUMP_ROWS_MAX];
};

/* Omits leaves that are all zero, and leaf 3, which holds the processor serial number. */
void cpuid_dump_read(struct cpuid_dump *dump);

/* A checksum that ignores APIC, core and node IDs, so that it is equal for CPUs of one type. */
uint32_t cpuid_dump_compute_type_hash(const struct cpuid_dump *dump);

/* The text form is LEAF.SUBLEAF:EAX,EBX,ECX,EDX; in hexadecimal, with ".0" omitted. Returns its length. */
size_t cpuid_row_format(const struct cpuid_row *row, char string[CPUID_ROW_STRING_SIZE]);
[[nodiscard]] bool cpuid_row_parse(const char **cursor, struct cpuid_row *row);
