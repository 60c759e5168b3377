/* The fields of the CPUID leaves and MSRs that describe the PMU, under the names of Intel's SDM and AMD's PPRs. */
#pragma once

#include "pmu/cpu/identity.h"

enum { REGISTER_FIELDS_MAX = 128 };

struct register_field_value {
    const char *register_name, *name;
    uint8_t high_bit, low_bit;
    uint64_t value;
};

struct register_field_list {
    size_t count;
    struct register_field_value fields[REGISTER_FIELDS_MAX];
};

/* Decodes the registers that the current CPU enumerates. An MSR that cannot be read is omitted. */
void read_pmu_register_fields(const struct cpu_identity *cpu, struct register_field_list *list);
