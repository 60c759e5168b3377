/* CPUID dumps, through the command's parser, the code that uses its result, and the simulator's parser. */
#include <stdio.h>

#include "pmu/cpu/features.h"
#include "pmu/cpu/topology.h"
#include "pmu/schedule/schedule.h"
#include "tests/support/cpus.h"
#include "tools/pmuboot/os/cpu_replay.h"
#include "tools/sim/cpuid_dump.h"
#include "tools/sim/options.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    if (replay_load_cpuid((const char *)data, size, REPLAY_FIRST_CPU, &error)) {
        struct test_cpu core = test_cpu_from_replay();
        struct evlist evlist = create_evlist(&core.cpu, &core.pmu, RINGS_KERNEL);
        struct event_schedule schedule;
        (void)read_cpu_features(), (void)clock_get_cpuid_tsc_hz(&core.cpu), (void)topology_get_l3_domain(&core.cpu, 0);
        if (evlist_parse_events(&evlist, "cycles,flops,topdown,slots", &error) &&
            schedule_events(&schedule, &evlist, &error))
            free_event_schedule(&schedule);
        free_evlist(&evlist);
    }
    FILE *file = size ? fmemopen((void *)data, size, "r") : nullptr;
    if (file) {
        struct sim_dump dump = {};
        char message[SIM_MESSAGE_SIZE];
        (void)!sim_dump_read(&dump, file, "dump", message);
        sim_dump_free(&dump);
        (void)fclose(file);
    }
    return 0;
}
