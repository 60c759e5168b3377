/* Lists of events, config files and libpfc strings, down to a schedule. The first byte picks the CPU and the syntax. */
#include <stdlib.h>
#include <string.h>

#include "pmu/events/parse_events.h"
#include "pmu/schedule/schedule.h"
#include "tests/support/cpus.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    struct test_cpu core =
        data[0] & 1 ? test_cpu_create_amd(SIGNATURE_ZEN4) : test_cpu_create_intel(SIGNATURE_SKYLAKE, 4);
    struct evlist evlist = create_evlist(&core.cpu, &core.pmu, RINGS_KERNEL);
    struct event_schedule schedule;
    struct hw_event event;
    struct error error;
    char *string = strndup((const char *)data + 1, size - 1);
    (void)!libpfc_parse_config(&evlist, string, &event, &error);
    bool added = data[0] & 2 ? evlist_parse_config_file(&evlist, "file", (const char *)data + 1, size - 1, &error)
                             : evlist_parse_events(&evlist, string, &error);
    if (added && schedule_events(&schedule, &evlist, &error))
        free_event_schedule(&schedule);
    free_evlist(&evlist);
    free(string);
    return 0;
}
