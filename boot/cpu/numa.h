/* Allocation from the selected NUMA node. bench/platform/numa.h declares the other NUMA functions. */
#pragma once

#include "boot/uefi/memory_map.h"

/* As allocate_pages. */
void *numa_allocate_pages(size_t size, size_t alignment);

struct free_memory_info numa_get_free_size(void);

/* The selected node, or NODE_UNKNOWN if allocations can use all memory. */
int numa_get_bound_node(void);
