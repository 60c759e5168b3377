/* JUnit XML: one test suite per boot. The totals precede the test cases, so those are spooled. */
#include "tools/pmuboot/os/spool.h"
#include "tools/pmuboot/report/escape.h"
#include "tools/pmuboot/report/test_outcome.h"
#include "tools/pmuboot/report/writer.h"

enum { TOTALS_FIELD_WIDTH = 100 };

struct junit_writer_state {
    FILE *suites;
    FILE *system_out; /* The current suite's records that are not test cases. */
    bool in_suite;
    uint64_t boot_number;
    long totals_offset;
    unsigned long long suite_totals[OUTCOME_COUNT], overall_totals[OUTCOME_COUNT];
    struct test_name_state name_state;
    char suites_buffer[SPOOL_BUFFER_SIZE];
};

static void open_junit(void *state, FILE *)
{
    struct junit_writer_state *junit = state;
    junit->suites = spool_open();
    junit->system_out = spool_open();
    (void)setvbuf(junit->suites, junit->suites_buffer, _IOFBF, SPOOL_BUFFER_SIZE);
}

static void write_totals(FILE *output, const unsigned long long counts[OUTCOME_COUNT])
{
    unsigned long long skipped = counts[OUTCOME_SKIPPED] + counts[OUTCOME_KNOWN_FAILURE];
    (void)fprintf(output, " tests=\"%llu\" failures=\"%llu\" errors=\"%llu\" skipped=\"%llu\"",
                  counts[OUTCOME_PASSED] + counts[OUTCOME_FAILED] + counts[OUTCOME_ERROR] + skipped,
                  counts[OUTCOME_FAILED], counts[OUTCOME_ERROR], skipped);
}

static void close_suite(struct junit_writer_state *junit)
{
    if (!junit->in_suite)
        return;
    (void)fputs("<system-out>", junit->suites);
    spool_drain(junit->system_out, junit->suites);
    (void)fputs("</system-out>\n</testsuite>\n", junit->suites);
    (void)fseek(junit->suites, junit->totals_offset, SEEK_SET);
    write_totals(junit->suites, junit->suite_totals);
    (void)fseek(junit->suites, 0, SEEK_END);
}

static void open_suite(struct junit_writer_state *junit, const struct boot_origin *origin,
                       const struct record *first_record)
{
    close_suite(junit);
    junit->in_suite = true;
    junit->boot_number = origin->boot_number;
    memset(junit->suite_totals, 0, sizeof junit->suite_totals);
    write_markup(junit->suites,
                 *origin->pmu ? "<testsuite name=\"$$pmuboot on $ (pmu $)\"" : "<testsuite name=\"$$pmuboot\"",
                 origin->log_path ? origin->log_path : "", origin->log_path ? ": " : "", origin->cpu, origin->pmu);
    junit->totals_offset = ftell(junit->suites);
    (void)fprintf(junit->suites, "%*s>\n", TOTALS_FIELD_WIDTH, "");
    if (!record_has_type(first_record, "machine"))
        return;
    (void)fputs("<properties>\n", junit->suites);
    for (const struct record_field *field = first_record->fields;
         field < first_record->fields + first_record->field_count; field++)
        write_markup(junit->suites, "<property name=\"$\" value=\"$\"/>\n", field->key, field->value);
    (void)fputs("</properties>\n", junit->suites);
}

static void write_junit(void *state, FILE *, const struct boot_origin *origin, const struct record *record)
{
    static const char *const body_templates[] = {
        [OUTCOME_PASSED] = "<system-out>$</system-out></testcase>\n",
        [OUTCOME_SKIPPED] = "<skipped message=\"$\"/></testcase>\n",
        [OUTCOME_KNOWN_FAILURE] = "<skipped message=\"known failure: $\"/></testcase>\n",
        [OUTCOME_FAILED] = "<failure message=\"$\">$</failure></testcase>\n",
        [OUTCOME_ERROR] = "<error message=\"$\">$</error></testcase>\n",
    };
    struct junit_writer_state *junit = state;
    if (!junit->in_suite || junit->boot_number != origin->boot_number)
        open_suite(junit, origin, record);
    char name[DISPLAY_TEXT_SIZE];
    char details[DISPLAY_TEXT_SIZE];
    format_test_details(details, record);
    enum test_outcome outcome = get_test_outcome(record);
    if (outcome == OUTCOME_NONE) {
        if (!record_has_type(record, "start"))
            write_markup(junit->system_out, "$: $\n", record->type, details);
        return;
    }
    junit->suite_totals[outcome]++;
    junit->overall_totals[outcome]++;
    format_test_name(name, &junit->name_state, origin->boot_number, record);
    write_markup(junit->suites, "<testcase classname=\"pmuboot.$$$\" name=\"$\">", origin->pmu, *origin->pmu ? "." : "",
                 get_test_class(record), name);
    write_markup(junit->suites, body_templates[outcome], details, details);
}

static void close_junit(void *state, FILE *output, int)
{
    struct junit_writer_state *junit = state;
    close_suite(junit);
    (void)fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"pmuboot\"", output);
    write_totals(output, junit->overall_totals);
    (void)fputs(">\n", output);
    spool_drain(junit->suites, output);
    (void)fputs("</testsuites>\n", output);
    (void)fclose(junit->suites);
    (void)fclose(junit->system_out);
}

const struct report_writer junit_writer = { sizeof(struct junit_writer_state), open_junit, write_junit, close_junit };
