/* Queries of the UEFI memory map and the firmware's page tables. */
#pragma once

#include "lib/math/base.h"

struct free_memory_info {
    uint64_t total, largest; /* Bytes; 0 if GetMemoryMap fails. */
};

struct physical_range {
    uint64_t start, end;
};

void memory_map_visit_free_ranges(void (*visit)(void *context, struct physical_range range), void *context);

/* `info` is a struct free_memory_info. */
void free_memory_add_range(void *info, struct physical_range range);
struct free_memory_info memory_map_get_free_size(void);

/* Whether the firmware's identity mapping covers the whole range. */
bool memory_map_is_mapped(uint64_t address, size_t size);

/* Whether the range is mapped and is not RAM. */
bool memory_map_is_device(uint64_t address, size_t size);
