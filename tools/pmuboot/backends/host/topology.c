/* CPU topology from /proc/cpuinfo. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/session/cpu_list.h"
#include "lib/text/string_utils.h"

unsigned platform_get_cpu_count(void)
{
    static unsigned count;
    if (!count)
        count = (unsigned)MIN(sysconf(_SC_NPROCESSORS_CONF), CPU_SETSIZE);
    return count;
}

/* The CPU that Linux first scheduled this process on: it is allowed, and probably idle. */
unsigned platform_get_boot_cpu(void)
{
    static int boot_cpu = -1;
    if (boot_cpu < 0)
        boot_cpu = sched_getcpu();
    return (unsigned)MAX(boot_cpu, 0);
}

bool platform_is_cpu_allowed(unsigned cpu)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_ISSET(cpu, &allowed);
}

/* An offline CPU keeps a unique core ID. */
static void read_cpu_topology(struct cpu_topology *topologies)
{
    for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
        topologies[cpu] = (struct cpu_topology){ .apic_id = cpu, .core = CPU_SETSIZE + cpu };
    FILE *stream = fopen("/proc/cpuinfo", "re");
    struct cpu_topology *current = topologies;
    for (char line[4096]; stream && fgets(line, sizeof line, stream);) {
        unsigned value = (unsigned)strtoul(line + strcspn(line, ":") + (strchr(line, ':') != nullptr), nullptr, 10);
        if (string_has_prefix(line, "processor"))
            current = &topologies[value % CPU_SETSIZE];
        else if (string_has_prefix(line, "physical id"))
            current->package = value;
        else if (string_has_prefix(line, "core id"))
            current->core = value;
        else if (string_has_prefix(line, "apicid"))
            current->apic_id = value;
    }
    if (stream)
        (void)fclose(stream);
    for (unsigned cpu = 0; cpu < platform_get_cpu_count(); cpu++)
        for (unsigned earlier = 0; earlier < cpu; earlier++)
            topologies[cpu].thread += topologies[earlier].package == topologies[cpu].package &&
                                      topologies[earlier].core == topologies[cpu].core;
}

struct cpu_topology platform_get_cpu_topology(unsigned cpu)
{
    static struct cpu_topology topologies[CPU_SETSIZE];
    static bool is_loaded;
    if (!is_loaded)
        read_cpu_topology(topologies);
    is_loaded = true;
    return topologies[cpu];
}

/* Linux can schedule any task on an SMT sibling. */
enum sibling_state platform_get_sibling_state(unsigned cpu)
{
    return core_find_sibling(cpu, &(unsigned){}) ? SIBLING_UNKNOWN : SIBLING_NONE;
}
