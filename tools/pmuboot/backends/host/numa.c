#include "tools/pmuboot/backends/host/numa.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <linux/mempolicy.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench/platform/numa.h"

#define NODE_PATH "/sys/devices/system/node/node"

static int selected_node = NODE_UNKNOWN;
static bool is_bound;

/* Returns the number of paths that match, and the number at the end of the first. */
static size_t match_node_paths(const char *pattern, int *first_node)
{
    glob_t paths;
    size_t count = glob(pattern, 0, nullptr, &paths) == 0 ? paths.gl_pathc : 0;
    if (count)
        *first_node = (int)strtol(basename(paths.gl_pathv[0]) + strlen("node"), nullptr, 10);
    globfree(&paths);
    return count;
}

static size_t count_nodes(void)
{
    static size_t count;
    if (!count)
        count = match_node_paths(NODE_PATH "[0-9]*", &(int){});
    return count = MAX(count, 1);
}

int platform_get_cpu_node(unsigned cpu)
{
    char pattern[64];
    (void)snprintf(pattern, sizeof pattern, "/sys/devices/system/cpu/cpu%u/node[0-9]*", cpu);
    int node = NODE_UNKNOWN;
    return count_nodes() == 1 ? 0 : match_node_paths(pattern, &node) ? node : NODE_UNKNOWN;
}

/* With one node no policy is set, because containers often deny set_mempolicy. */
bool platform_select_node(int node, struct error *error)
{
    if (is_bound)
        (void)syscall(SYS_set_mempolicy, MPOL_DEFAULT, nullptr, 0);
    is_bound = false;
    selected_node = NODE_UNKNOWN;
    if (node > 0 || (node == 0 && count_nodes() > 1)) {
        char path[64];
        (void)snprintf(path, sizeof path, NODE_PATH "%d", node);
        if (access(path, F_OK) != 0)
            return error_set(error, "there is no NUMA node %d: this machine has %zu", node, count_nodes());
        uint64_t mask[NODE_COUNT_MAX / 64] = {};
        mask[node / 64] = BIT(node % 64);
        is_bound = syscall(SYS_set_mempolicy, MPOL_BIND, mask, NODE_COUNT_MAX + 1) == 0;
        if (!is_bound)
            return error_set(error, "cannot bind memory to NUMA node %d: %s", node,
                             errno == EINVAL ? "it has no memory in this process's cpuset" : strerror(errno));
    }
    selected_node = node;
    return true;
}

int platform_get_selected_node(void)
{
    return selected_node;
}

bool numa_check_available_size(size_t size, struct error *error)
{
    char line[256];
    (void)snprintf(line, sizeof line, NODE_PATH "%d/meminfo", selected_node);
    FILE *stream = is_bound ? fopen(line, "re") : nullptr;
    if (!stream)
        return true;
    uint64_t available = 0;
    while (fgets(line, sizeof line, stream))
        if (strstr(line, " MemFree:") || strstr(line, "ctive(file):")) /* Linux reclaims the page cache. */
            available += strtoull(strchr(line, ':') + 1, nullptr, 10) * KIB;
    (void)fclose(stream);
    return size <= available - available / 8 ||
           error_set(error, "not enough memory on NUMA node %d: %zu KiB are needed and %" PRIu64 " KiB are available",
                     selected_node, (size_t)(size / KIB), available / KIB);
}
