/* Every syntax gives the same encoding, and every table event can be found and scheduled. */
#include <stdio.h>
#include <string.h>

#include "lib/text/string_utils.h"
#include "pmu/events/parse_events.h"
#include "pmu/events/table.h"
#include "pmu/schedule/schedule.h"
#include "tests/support/cpus.h"
#include "tests/support/unit.h"

static struct hw_event parse_single_event(const struct evlist *evlist, const char *text)
{
    struct parsed_metric parsed;
    struct error error;
    char label[EVENT_SPEC_SIZE];
    if (!parse_event(evlist, text, &parsed, label, &error))
        fail_msg("%s: %s", text, error.message);
    return parsed.events[0];
}

static void test_all_syntaxes_give_the_same_encoding(void **)
{
    uint64_t seed = 5;
    for (unsigned iteration = 0; iteration < 4000; iteration++) {
        bool amd = iteration % 2;
        struct test_cpu core = amd ? test_cpu_create_amd(SIGNATURE_ZEN4) : test_cpu_create_intel(SIGNATURE_SKYLAKE, 4);
        struct evlist evlist = create_evlist(&core.cpu, &core.pmu, RINGS_ALL);
        unsigned code = 1 + test_random_generate_below(&seed, amd ? 0xfff : 0xb0),
                 umask = test_random_generate_below(&seed, 256);
        unsigned cmask = 1 + test_random_generate_below(&seed, 255), edge = test_random_generate_below(&seed, 2),
                 invert = test_random_generate_below(&seed, 2);
        uint64_t config = (code & 0xff) | umask << 8 | edge << 18 | invert << 23 | (uint64_t)cmask << 24 |
                          (uint64_t)(code >> 8) << 32;
        char specs[4][100];
        (void)snprintf(specs[0], sizeof specs[0], "r%llx", (unsigned long long)config);
        (void)snprintf(specs[1], sizeof specs[1], "cpu/event=%#x,umask=%u,cmask=%u,inv=%u%s/", code, umask, cmask,
                       invert, edge ? ",edge" : "");
        (void)snprintf(specs[2], sizeof specs[2], "%02X.%02x%s.CMSK=%u%s", code, umask, invert ? ".INV" : "", cmask,
                       edge ? ".EDG" : "");
        (void)snprintf(specs[3], sizeof specs[3], "%s0x%x.0x%x%s%u", edge ? "*" : "", code, umask,
                       invert ? "<" : ">=", cmask);
        for (size_t i = 0; i < ARRAY_LENGTH(specs); i++) {
            unsigned rings = 1 + test_random_generate_below(&seed, 3);
            string_append_format(specs[i], sizeof specs[i], "%s%s%s", i == 1 ? "" : ":", rings & RINGS_USER ? "u" : "",
                                 rings & RINGS_KERNEL ? "k" : "");
            struct hw_event event = parse_single_event(&evlist, specs[i]);
            if (event.config != config || event.rings != rings)
                fail_msg("%s gives %#llx", specs[i], (unsigned long long)event.config);
        }
        free_evlist(&evlist);
    }
}

static void every_name_is_found_in_any_case(void **)
{
    size_t total = 0;
    const struct event_table *table;
    for (size_t i = 0; (table = get_event_table(i)); i++) {
        for (size_t row = 0; row < event_table_get_size(table); row++, total++) {
            struct table_event event = event_table_get_event(table, row);
            char name[EVENT_SPEC_SIZE] = "";
            for (size_t at = 0; event.name[at]; at++)
                name[at] =
                    (char)(at % 2 || event.name[at] < 'a' || event.name[at] > 'z' ? lowercase_char(event.name[at])
                                                                                  : event.name[at] - 'a' + 'A');
            assert_ptr_equal(event_table_find_encoding(table, name), event.encoding);
        }
    }
    assert_in_range(total, 20001, SIZE_MAX);
}

static void test_schedule_largest_table(void **)
{
    struct test_cpu core = test_cpu_create_intel(SIGNATURE_CASCADE_LAKE, 4);
    struct evlist evlist = create_evlist(&core.cpu, &core.pmu, RINGS_KERNEL);
    struct event_schedule schedule;
    struct error error;
    assert_true(evlist_parse_events(&evlist, "all", &error));
    assert_true(schedule_events(&schedule, &evlist, &error));
    assert_in_range(evlist.metric_count, 2301, SIZE_MAX);
    for (size_t i = 0; i < evlist.metric_count; i++)
        assert_null(evlist.metrics[i].error_message);
    assert_false(evlist_parse_events(&evlist, "all", &error));
    assert_non_null(strstr(error.message, "4096"));
    free_event_schedule(&schedule);
    free_evlist(&evlist);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_all_syntaxes_give_the_same_encoding),
        cmocka_unit_test(every_name_is_found_in_any_case),
        cmocka_unit_test(test_schedule_largest_table),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
