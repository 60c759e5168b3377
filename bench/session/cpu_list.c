#include "bench/session/cpu_list.h"

#include <stdlib.h>

#include "lib/text/number.h"
#include "lib/text/string_utils.h"

enum { GROUP_ALL, GROUP_P, GROUP_E, CPU_NUMBER_MAX = 65535 };
static const char group_names[] = "all p e";

/* Reads N or N-M and the comma after it. */
static bool parse_cpu_range(const char **string, uint64_t *first, uint64_t *last)
{
    if (!number_scan_digits(string, 10, first))
        return false;
    *last = *first;
    if (**string == '-' && (++*string, !number_scan_digits(string, 10, last)))
        return false;
    return *first <= *last && *last <= CPU_NUMBER_MAX && (!**string || (*(*string)++ == ',' && **string));
}

bool cpu_list_validate(const char *string, unsigned *cpu_max, struct error *error)
{
    *cpu_max = 0;
    if (string_find_token(group_names, string) >= 0)
        return true;
    const char *next = string;
    do {
        uint64_t first, last;
        if (!parse_cpu_range(&next, &first, &last))
            return error_set(error, "--cpu takes a number, a list such as 0,2-5, all, p or e, not '%.80s'", string);
        *cpu_max = MAX(*cpu_max, (unsigned)last);
    } while (*next);
    return true;
}

static bool is_cpu_listed(const char *string, unsigned cpu)
{
    uint64_t first, last;
    while (*string && parse_cpu_range(&string, &first, &last))
        if (cpu >= first && cpu <= last)
            return true;
    return false;
}

static bool is_in_group(const struct core *core, int group)
{
    return group <= GROUP_ALL ||
           (core->cpu.hybrid && core->cpu.core_type == (group == GROUP_P ? CORE_TYPE_CORE : CORE_TYPE_ATOM));
}

bool cpu_list_open(struct cpu_list *list, struct session *session, const char *string, struct error *error)
{
    *list = (struct cpu_list){ .cores = calloc(platform_get_cpu_count(), sizeof *list->cores) };
    if (!list->cores)
        return error_set(error, "out of memory");
    unsigned cpu_max = 0;
    if (string &&
        (!cpu_list_validate(string, &cpu_max, error) || (cpu_max && !session_get_core(session, cpu_max, error))))
        return false;
    int group = string ? string_find_token(group_names, string) : -1;
    for (unsigned cpu = 0; cpu < platform_get_cpu_count(); cpu++) {
        if (!(group >= 0 ? platform_is_cpu_allowed(cpu)
              : string   ? is_cpu_listed(string, cpu)
                         : cpu == platform_get_boot_cpu()))
            continue;
        struct core *core = session_get_core(session, cpu, error);
        if (!core)
            return false;
        if (is_in_group(core, group))
            list->cores[list->count++] = core;
    }
    return list->count ||
           error_set(error, "--cpu %s: this machine has no such cores; `info` shows what it has%s", string,
                     session->cores[platform_get_boot_cpu()]->capabilities.has_real_timing
                         ? ""
                         : ", and --cores gives a guest more");
}

void cpu_list_free(struct cpu_list *list)
{
    free(list->cores);
    *list = (struct cpu_list){};
}

bool core_find_sibling(unsigned cpu, unsigned *sibling)
{
    struct cpu_topology topology = platform_get_cpu_topology(cpu);
    for (*sibling = 0; *sibling < platform_get_cpu_count(); ++*sibling) {
        struct cpu_topology other = platform_get_cpu_topology(*sibling);
        if (*sibling != cpu && other.package == topology.package && other.core == topology.core)
            return true;
    }
    return false;
}
