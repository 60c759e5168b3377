/* TAP version 13. The plan line comes last, so that the output can be streamed. */
#include "tools/pmuboot/report/escape.h"
#include "tools/pmuboot/report/test_outcome.h"
#include "tools/pmuboot/report/writer.h"

struct tap_writer_state {
    unsigned long long test_count;
    struct test_name_state name_state;
};

static void open_tap(void *, FILE *output)
{
    (void)fputs("TAP version 13\n", output);
}

static void write_tap(void *state, FILE *output, const struct boot_origin *origin, const struct record *record)
{
    struct tap_writer_state *tap = state;
    char buffer[DISPLAY_TEXT_SIZE];
    char line[ESCAPED_RECORD_SIZE];
    enum test_outcome outcome = get_test_outcome(record);
    if (outcome != OUTCOME_NONE) {
        char *out =
            line + sprintf(line, outcome >= OUTCOME_KNOWN_FAILURE ? "not ok %llu - " : "ok %llu - ", ++tap->test_count);
        format_test_name(buffer, &tap->name_state, origin->boot_number, record);
        out = escape_tap(out, buffer);
        out = append_unescaped(out, record_is_same_name(origin->pmu, "simulated") ? " (simulated)" : "");
        if (outcome == OUTCOME_SKIPPED)
            out = escape_tap(append_unescaped(out, " # SKIP "), record_get_or_default(record, "message", ""));
        write_span(output, line,
                   append_unescaped(out, outcome == OUTCOME_KNOWN_FAILURE ? " # TODO known failure\n" : "\n"));
    }
    if (record_has_type(record, "start"))
        return;
    format_test_details(buffer, record);
    char *out = append_unescaped(escape_tap(append_unescaped(line, "# "), record->type), ": ");
    write_span(output, line, append_unescaped(escape_tap(out, buffer), "\n"));
}

static void close_tap(void *state, FILE *output, int)
{
    struct tap_writer_state *tap = state;
    (void)fprintf(output, "1..%llu%s\n", tap->test_count,
                  tap->test_count ? "" : " # SKIP nothing was checked or measured");
}

const struct report_writer tap_writer = { sizeof(struct tap_writer_state), open_tap, write_tap, close_tap };
