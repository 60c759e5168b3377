/* The one-screen summary of a plan. It is computed from the records alone, so the image and `report` agree. */
#pragma once

#include "lib/log/record.h"

enum {
    SUMMARY_ROWS_MAX = 22,
    SUMMARY_WIDTH_MIN = 40,
    SUMMARY_WIDTH_MAX = 200,
    SUMMARY_TEXT_SIZE = 320,
    SUMMARY_GROUPS_MAX = 8,
    SUMMARY_RESULTS_MAX = 5,
    SUMMARY_FIGURES_MAX = 24,
};

/* The checks, kernels or plan lines that share one cause. */
struct summary_group {
    char cause[SUMMARY_TEXT_SIZE], names[SUMMARY_TEXT_SIZE];
    char cpus[48], evidence[96]; /* `evidence` is of the first name. */
};

struct summary_group_list {
    size_t count;
    struct summary_group groups[SUMMARY_GROUPS_MAX];
    char other_names[SUMMARY_TEXT_SIZE]; /* Of the causes beyond SUMMARY_GROUPS_MAX. */
};

/* Starts as zeros. Only summary*.c read the members. */
struct summary {
    char cpu[96], pmu[16], log[128];
    bool is_emulated;
    struct summary_plan {
        bool is_default, has_end, is_closed, has_gap, has_verdict, has_subset, has_conclusion, has_estimated_cycles;
        bool has_partial_trust, has_no_trust; /* On any core. */
        uint64_t command_count, measurement_count, unstable_count, error_count;
        uint64_t passed_count, failed_count, known_count, skipped_count;
        struct summary_group_list failures, skips;
        char known_names[SUMMARY_TEXT_SIZE], notes[SUMMARY_TEXT_SIZE];
        char figures[SUMMARY_FIGURES_MAX][80];
        char figure_origin[3][24]; /* The `cpu`, `core_type` and `node` of the figures. */
        char latency_line[24];     /* The plan line of the instruction latencies. */
        size_t result_count;       /* May exceed SUMMARY_RESULTS_MAX. */
        char results[SUMMARY_RESULTS_MAX][SUMMARY_TEXT_SIZE];
        char last_command[16]; /* For logs whose `end` has no `commands`. */
    } plan;
};

/* Takes every record in order, `gap` included. The record after the end of a plan starts the next plan. */
void summary_add_record(struct summary *summary, const struct record *record);

/* True after the record that closes a plan of several commands: its `end`, or the `gap` that reports it missing. */
bool summary_is_due(const struct summary *summary);

/* True from the default plan's `plan` record to its end. A live console then shows only progress and the summary. */
bool summary_hides_detail(const struct summary *summary);

enum summary_severity { SUMMARY_PLAIN, SUMMARY_HEADING, SUMMARY_PASS, SUMMARY_WARNING, SUMMARY_FAIL };

/* SUMMARY_PASS, SUMMARY_FAIL, or SUMMARY_WARNING for a complete plan that tested nothing. */
enum summary_severity summary_get_verdict(const struct summary *summary);

struct summary_lines {
    size_t count;
    struct summary_line {
        enum summary_severity severity;
        char text[SUMMARY_WIDTH_MAX + 1]; /* Printable ASCII; may be empty. */
    } lines[SUMMARY_ROWS_MAX];
};

/* `width` is clamped to SUMMARY_WIDTH_MIN..SUMMARY_WIDTH_MAX. Allocates nothing. */
void summary_format_lines(const struct summary *summary, size_t width, struct summary_lines *lines);

/* Replaces the log's name from the `machine` record, such as by the file that `report` reads. Call it after that
 * record. nullptr omits the line. */
void summary_set_log_name(struct summary *summary, const char *name);
