/* The NUMA node that supplies the memory of measured code. */
#pragma once

#include "bench/platform/numa.h"
#include "bench/session/session.h"

[[nodiscard]] bool select_memory_node(struct session *session, int node, struct error *error);

/* Selects the node of `core`. If that is impossible, logs a note, and any node can supply memory. */
void select_local_memory_node(struct session *session, const struct core *core);

/* Adds `node`, if a node is selected. */
void add_memory_node_field(struct record *record, const struct core *core);
