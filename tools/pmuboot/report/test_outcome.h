/* Maps records to the test cases of TAP and JUnit. */
#pragma once

#include "lib/log/display_row.h"

enum test_outcome {
    OUTCOME_NONE, /* The record is not a test case. */
    OUTCOME_PASSED,
    OUTCOME_SKIPPED,
    OUTCOME_KNOWN_FAILURE,
    OUTCOME_FAILED,
    OUTCOME_ERROR,
    OUTCOME_COUNT
};

enum test_outcome get_test_outcome(const struct record *record);

/* Formats the table's columns for a result, and every field for any other record. */
void format_test_details(char details[DISPLAY_TEXT_SIZE], const struct record *record);

/* Zero-initialize before use. */
struct test_name_state {
    uint64_t boot_number;
    char line[24];
    char result_cpu[24], check_cpu[24]; /* The CPUs of the first result of `line` and of the boot's first check. */
};

/* Formats a test name that is stable across runs, even if an error replaces the event's result. */
void format_test_name(char name[DISPLAY_TEXT_SIZE], struct test_name_state *name_state, uint64_t boot_number,
                      const struct record *record);

/* Returns the record's type, or "result" for an error that replaces a result. */
const char *get_test_class(const struct record *record);
