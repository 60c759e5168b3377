/* A core's data caches: 32 KiB and 2 MiB, eight ways, least recently used, by virtual address, with no prefetch. */
#pragma once

#include "tools/sim/bits.h"

enum { SIM_CACHE_WAYS = 8 };

struct sim_cache {
    uint64_t l1[64][SIM_CACHE_WAYS], llc[4096][SIM_CACHE_WAYS];
};

/* Returns the number of levels that missed. A zeroed cache is empty. */
unsigned sim_cache_access(struct sim_cache *cache, uint64_t address);
void sim_cache_flush_line(struct sim_cache *cache, uint64_t address);
