/* Times the parsing and scheduling of every event of the largest table, and of two others. */
#include <stdio.h>

#include "pmu/events/table.h"
#include "pmu/schedule/schedule.h"
#include "tests/support/cpus.h"
#include "tools/pmuboot/os/clock.h"

static bool time_table(struct test_cpu core)
{
    struct evlist evlist = create_evlist(&core.cpu, &core.pmu, RINGS_KERNEL);
    struct event_schedule schedule;
    struct error error;
    uint64_t start = read_clock_ns(CLOCK_MONOTONIC);
    if (!evlist_parse_events(&evlist, "all", &error) || !schedule_events(&schedule, &evlist, &error))
        return false;
    printf("--events all on %-16s %5zu events, %4zu passes, %6.2f ms (target: 50)\n", evlist.table->name,
           evlist.metric_count, schedule.pass_count, (double)(read_clock_ns(CLOCK_MONOTONIC) - start) / 1e6);
    free_event_schedule(&schedule);
    free_evlist(&evlist);
    return true;
}

int main(void)
{
    return !(time_table(test_cpu_create_intel(SIGNATURE_CASCADE_LAKE, 4)) &&
             time_table(test_cpu_create_intel(SIGNATURE_SAPPHIRE_RAPIDS, 8)) &&
             time_table(test_cpu_create_amd(SIGNATURE_ZEN4)));
}
