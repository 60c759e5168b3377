#include "tools/pmuboot/report/test_outcome.h"

#include <stdio.h>

#include "tools/pmuboot/report/escape.h"

enum test_outcome get_test_outcome(const struct record *record)
{
    if (record_has_type(record, "result"))
        return OUTCOME_PASSED;
    if (record_has_type(record, "error") || record_has_type(record, "gap"))
        return OUTCOME_ERROR;
    if (record_has_type(record, "skip"))
        return OUTCOME_SKIPPED;
    if (!record_has_type(record, "check"))
        return OUTCOME_NONE;
    const char *verdict = record_get_value(record, "verdict");
    if (verdict && strcmp(verdict, "pass") == 0)
        return OUTCOME_PASSED;
    if (verdict && strcmp(verdict, "skip") == 0)
        return OUTCOME_SKIPPED;
    return record_get_value(record, "known") ? OUTCOME_KNOWN_FAILURE : OUTCOME_FAILED;
}

void format_test_details(char details[DISPLAY_TEXT_SIZE], const struct record *record)
{
    if (record_has_type(record, "result"))
        display_format_result_fields(details, record);
    else
        display_format_fields(details, record, "");
}

const char *get_test_class(const struct record *record)
{
    bool replaces_result =
        record_has_type(record, "error") && record_get_value(record, "kernel") && record_get_value(record, "event");
    return replaces_result ? "result" : record->type;
}

/* Returns nullptr for the first CPU, because an error has no `cpu` field and --on host uses any available CPU. */
static const char *get_additional_cpu(struct test_name_state *name_state, const struct record *record)
{
    const char *cpu = record_get_value(record, "cpu"), *line = record_get_value(record, "line");
    if (!cpu)
        return nullptr;
    if (line && strcmp(line, name_state->line) != 0) {
        (void)snprintf(name_state->line, sizeof name_state->line, "%s", line);
        *name_state->result_cpu = '\0';
    }
    char *first_cpu = record_has_type(record, "check") ? name_state->check_cpu : name_state->result_cpu;
    if (!*first_cpu)
        (void)snprintf(first_cpu, sizeof name_state->result_cpu, "%s", cpu);
    return strcmp(cpu, first_cpu) == 0 ? nullptr : cpu;
}

void format_test_name(char name[DISPLAY_TEXT_SIZE], struct test_name_state *name_state, uint64_t boot_number,
                      const struct record *record)
{
    if (name_state->boot_number != boot_number)
        *name_state = (struct test_name_state){ .boot_number = boot_number };
    const char *line = record_get_value(record, "line"), *ring = record_get_or_default(record, "ring", "0");
    const char *const parts[][2] = {
        { "", record_get_value(record, "name") },
        { "", record_get_value(record, "kernel") },
        { "", record_get_value(record, "event") },
        { "region ", record_get_value(record, "region") },
        { "cpu ", get_additional_cpu(name_state, record) },
        { "ring ", line || record_is_same_name(ring, "0") ? nullptr : ring }, /* A plan line has one ring. */
        { "line ", line },
    };
    char *out = name;
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
        if (parts[i][1])
            out = append_unescaped(append_unescaped(append_unescaped(out, out == name ? "" : " "), parts[i][0]),
                                   parts[i][1]);
    *(out == name ? append_unescaped(out, record->type) : out) = '\0';
}
