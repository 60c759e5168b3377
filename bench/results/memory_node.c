#include "bench/results/memory_node.h"

#include "bench/engine/engine_state.h"

bool select_memory_node(struct session *session, int node, struct error *error)
{
    if (node == platform_get_selected_node())
        return true;
    if (session->engine)
        workspace_free(&session->engine->workspace); /* It is on the previous node. */
    return platform_select_node(node, error);
}

void select_local_memory_node(struct session *session, const struct core *core)
{
    int node = platform_get_cpu_node(core->index);
    struct error cause = { "the firmware's tables do not give its NUMA node" };
    if (!select_memory_node(session, node, &cause) || node == NODE_UNKNOWN)
        log_note(&session->log, "the memory of CPU %u can be remote: %s", core->index, cause.message);
}

void add_memory_node_field(struct record *record, const struct core *core)
{
    int node = platform_get_selected_node();
    if (node == NODE_UNKNOWN)
        return;
    record_add_count(record, "node", (uint64_t)node);
    int cpu_node = platform_get_cpu_node(core->index);
    if (cpu_node != NODE_UNKNOWN && cpu_node != node)
        record_add_boolean(record, "remote", true);
}
