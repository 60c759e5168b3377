/* Differences between the machines and compilers of two logs that can explain a changed result. */
#pragma once

#include "tools/pmuboot/report/report.h"

enum { MISMATCH_FIELD_COUNT = 16, MISMATCH_VALUE_SIZE = 128 };

/* The first value in a log of each compared field, or an empty string. Zero-initialize before use. */
struct logged_machine_config {
    char values[MISMATCH_FIELD_COUNT][MISMATCH_VALUE_SIZE];
    char result_cpu[MISMATCH_VALUE_SIZE]; /* Of the first result, if that predates `core_type`. */
    char date[MISMATCH_VALUE_SIZE];
    bool has_result;
    size_t kernel_build_count;
    void *kernel_builds; /* A tsearch tree of the compiler and flags of each kernel. */
};

void mismatch_add_record(struct logged_machine_config *config, const struct record *record);

void mismatch_free_config(struct logged_machine_config *config);

/* Adds a `mismatch` record for each field that both logs have and that differs. */
void mismatch_report_fields(const struct logged_machine_config *old, const struct logged_machine_config *new,
                            struct report *report);
