/* The display's number formats, and its limits on seeded random results. tests/cli/table_test.sh has the layouts. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/log/display.h"
#include "tests/support/unit.h"

static void test_quantities(void **)
{
    static const char *const cases[][4] = {
        /* value, uncertainty, unit, expected */
        { "2.9979", "0.0231", "", "3.00|0.02|" },
        { "2.9979", "0.0131", "", "2.998|0.013|" },
        { "3", "0.02", "", "3.00|0.02|" },
        { "3", "0.0002", "", "3|0.0002|" },
        { "3.0001", "0.00002", "", "3.0001||" },
        { "999999.96", "0.3", "", "1,000,000.0|0.3|" },
        { "1234567.8", "2345", "", "1,235,000|2,000|" },
        { "12", "300", "", "10|300|" },
        { "-0.001", "0.3", "", "0.0|0.3|" },
        { "-1234.5", "0", "", "-1,234.5||" },
        { "18446744073709551615", "0", "", "18,446,744,073,709,551,615||" },
        { "1234567", "", "", "1,234,567||" },
        { "12345.678", "", "", "12,346||" },
        { "0.00123456", "", "", "0.001235||" },
        { "1023", "", "bytes", "1,023||bytes" },
        { "32768", "", "bytes", "32||KiB" },
        { "1572864", "", "bytes", "1.5||MiB" },
        { "1048577", "0", "bytes", "1,048,577||bytes" },
        { "12345.6", "21", "ns", "12.35|0.02|µs" },
        { "2500000", "", "ns", "2.5||ms" },
        { "0x1000", "", "bytes", "0x1000||bytes" },
        { "1234567890123456789012345678", "1", "", "1234567890123456789012345678|1|" },
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct display_quantity quantity;
        char actual[128];
        display_format_quantity(&quantity, cases[i][0], cases[i][1], cases[i][2]);
        (void)snprintf(actual, sizeof actual, "%s|%s|%s", quantity.value, quantity.uncertainty, quantity.unit);
        assert_string_equal(actual, cases[i][3]);
    }
}

static void test_rounding_error_is_within_the_uncertainty(void **)
{
    srand48(1);
    for (int i = 0; i < 20000; i++) {
        double value = pow(10, 12 * drand48() - 2), uncertainty = value * pow(10, 1 - 5 * drand48());
        struct record record;
        init_record(&record, "result");
        record_add_real(&record, "value", value);
        record_add_real(&record, "uncertainty", uncertainty);
        struct display_quantity quantity;
        display_format_quantity(&quantity, record.fields[0].value, record.fields[1].value, "");
        char digits[DISPLAY_NUMBER_SIZE] = "", *out = digits;
        for (const char *character = quantity.value; *character; character++)
            if (*character != ',')
                *out++ = *character;
        assert_true(fabs(strtod(digits, nullptr) - strtod(record.fields[0].value, nullptr)) <= 0.51 * uncertainty);
    }
}

struct screen {
    struct display display;
    FILE *stream;
};

static void collect_line(void *context, const char *line)
{
    struct screen *screen = context;
    assert_in_range(strlen(line), 0, screen->display.width);
    (void)fprintf(screen->stream, "%s\n", line);
}

static void add_random_name(struct record *record, const char *key, int index, int length_max)
{
    record_add_formatted(record, key, "n%d-%0*d", index, index * 37 % length_max, 0);
}

static void test_every_result_is_shown_within_the_width(void **)
{
    srand48(2);
    for (int iteration = 0; iteration < 300; iteration++) {
        static struct screen screen;
        char *text;
        size_t size;
        screen = (struct screen){ { collect_line, &screen,
                                    .width = iteration % 2 ? DISPLAY_SCREEN_WIDTH : DISPLAY_WIDTH_MAX },
                                  open_memstream(&text, &size) };
        int event_count = 1 + iteration % (iteration % 3 ? 6 : 40), length_max = iteration % 5 ? 12 : 600;
        int count = 3 * event_count, unstable_index = (int)(lrand48() % count);
        for (int i = 0; i < count; i++) {
            struct record record;
            init_record(&record, "result");
            add_random_name(&record, "kernel", i / event_count, length_max);
            add_random_name(&record, "event", i % event_count, length_max);
            record_add_count(&record, "value", 77000 + (uint64_t)i);
            record_add_boolean(&record, "stable", i != unstable_index);
            display_record(&screen.display, &record);
        }
        display_reset_heading(&screen.display);
        assert_int_equal(fclose(screen.stream), 0);
        assert_non_null(strstr(text, "unstable"));
        for (int i = 0; i < count; i++) {
            char expected[16];
            (void)snprintf(expected, sizeof expected, "77,%03d", i);
            assert_non_null(strstr(text, expected));
        }
        free(text);
    }
}

static void test_live_default_plan_shows_only_the_summary(void **)
{
    static struct screen screen;
    char *text;
    size_t size;
    screen = (struct screen){ { collect_line, &screen, .width = DISPLAY_SCREEN_WIDTH }, open_memstream(&text, &size) };
    static const char *const types[] = { "plan", "point", "end" };
    for (size_t i = 0; i < ARRAY_LENGTH(types); i++) {
        struct record record;
        init_record(&record, types[i]);
        record_add_boolean(&record, "default", true);
        record_add_string(&record, "study", "hidden_study");
        display_record(&screen.display, &record);
    }
    assert_int_equal(fclose(screen.stream), 0);
    assert_null(strstr(text, "hidden_study"));
    assert_non_null(strstr(text, "Summary"));
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_quantities),
        cmocka_unit_test(test_live_default_plan_shows_only_the_summary),
        cmocka_unit_test(test_rounding_error_is_within_the_uncertainty),
        cmocka_unit_test(test_every_result_is_shown_within_the_width),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
