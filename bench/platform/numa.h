/* NUMA nodes, numbered as Linux numbers them. A machine without NUMA tables has the one node 0. */
#pragma once

#include "lib/text/error.h"

enum { NODE_UNKNOWN = -1, NODE_COUNT_MAX = 1024 };

int platform_get_cpu_node(unsigned cpu);

/* Makes platform_map_region allocate from `node` alone. NODE_UNKNOWN, which a failure selects too, allows any node. */
[[nodiscard]] bool platform_select_node(int node, struct error *error);
int platform_get_selected_node(void);
