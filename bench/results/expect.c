#include "bench/results/expect.h"

#include "lib/text/number.h"
#include "lib/text/string_utils.h"
#include "pmu/events/parse_list.h"

/* N, N..M, N.. or ..M */
static bool parse_bounds(const char **string, struct expectation *expectation)
{
    expectation->min = -__builtin_inf();
    expectation->max = __builtin_inf();
    bool has_min = number_scan_real(string, &expectation->min);
    if (!string_has_prefix(*string, "..")) {
        expectation->max = expectation->min;
        return has_min;
    }
    *string += 2;
    return (number_scan_real(string, &expectation->max) || has_min) && expectation->min <= expectation->max;
}

bool expect_parse_next(const char **list, struct expectation *expectation, struct error *error)
{
    while (char_is_whitespace(**list))
        ++*list;
    const char *start = *list;
    size_t length = get_event_spec_length(start, ",=@");
    bool has_region = start[length] == '@';
    expectation->region = start + length + has_region;
    expectation->region_length = strcspn(expectation->region, ",=");
    const char *equals = expectation->region + expectation->region_length;
    if (length && length < sizeof expectation->event && *equals == '=' && has_region == !!expectation->region_length) {
        memcpy(expectation->event, start, length);
        expectation->event[length] = '\0';
        expectation->bounds = *list = equals + 1;
        bool valid = parse_bounds(list, expectation);
        expectation->bounds_length = (size_t)(*list - expectation->bounds);
        if (valid && (!**list || *(*list)++ == ','))
            return true;
    }
    return error_set(error, "--expect takes EVENT=VALUE or EVENT=LOW..HIGH, with commas between, not '%.80s'", start);
}

bool expect_validate_list(const char *list, struct error *error)
{
    struct expectation expectation;
    do {
        if (!expect_parse_next(&list, &expectation, error))
            return false;
    } while (*list);
    return true;
}

/* Rounds to the logged digits, so that a check never fails on a logged value that is within its bounds. */
static double round_to_log_precision(double value)
{
    char string[NUMBER_STRING_SIZE];
    const char *digits = string;
    if (number_format_real(string, value))
        (void)!number_scan_real(&digits, &value);
    return value;
}

void expect_check_results(struct log *log, const char *kernel, unsigned cpu, const char *list, uint64_t operations,
                          bool (*find)(const void *context, const char *event, double *value), const void *context)
{
    struct expectation expectation;
    struct error error;
    while (*list && expect_parse_next(&list, &expectation, &error)) {
        double value = 0;
        bool found = find && find(context, expectation.event, &value);
        value = round_to_log_precision(value);
        struct record record;
        init_record(&record, "check");
        record_add_formatted(&record, "name", "%s/%s%s%.*s", kernel, expectation.event,
                             expectation.region_length ? "@" : "", (int)expectation.region_length, expectation.region);
        bool passed = found && value >= expectation.min && value <= expectation.max;
        record_add_string(&record, "verdict", passed ? "pass" : "fail");
        record_add_formatted(&record, "expected", "%.*s", (int)expectation.bounds_length, expectation.bounds);
        if (found)
            record_add_real(&record, "seen", value);
        else
            record_add_string(&record, "message",
                              find ? "The event has no value that can be trusted" : "The event was not measured");
        if (found && !passed && operations > 1)
            record_add_formatted(&record, "message", "The value is for one execution of %llu instructions",
                                 (unsigned long long)operations);
        record_add_count(&record, "cpu", cpu);
        log_write(log, &record);
    }
}

void expect_fail_unevaluated(struct log *log, uint64_t check_count, const char *kernel, unsigned cpu, const char *list)
{
    if (list && expect_count_checks(log) == check_count)
        expect_check_results(log, kernel, cpu, list, 0, nullptr, nullptr);
}

void expect_filter_by_region(const char *list, const char *region, char *selected)
{
    struct expectation expectation;
    struct error error;
    region = region ? region : "";
    for (const char *start = list; *list && expect_parse_next(&list, &expectation, &error); start = list) {
        if (expectation.region_length != strlen(region) || strncmp(expectation.region, region, strlen(region)) != 0)
            continue;
        memcpy(selected, start, (size_t)(list - start));
        selected += list - start;
    }
    *selected = '\0';
}
