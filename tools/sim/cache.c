#include "tools/sim/cache.h"

#define SET_OF(level, tag) (level)[(tag) % COUNT_OF(level)]

/* Never 0, which marks an empty way. */
static uint64_t get_tag(uint64_t address)
{
    return address >> 6 | FLAG(63);
}

/* Makes `tag` the most recently used of its set. Returns true on a hit. */
static bool access_set(uint64_t set[SIM_CACHE_WAYS], uint64_t tag)
{
    uint64_t inserted = tag;
    for (unsigned way = 0; way < SIM_CACHE_WAYS; way++) {
        uint64_t displaced = set[way];
        set[way] = inserted;
        if (displaced == tag)
            return true;
        inserted = displaced;
    }
    return false;
}

static void evict_tag(uint64_t set[SIM_CACHE_WAYS], uint64_t tag)
{
    unsigned valid_count = 0;
    for (unsigned way = 0; way < SIM_CACHE_WAYS; way++)
        if (set[way] != tag)
            set[valid_count++] = set[way];
    if (valid_count < SIM_CACHE_WAYS)
        set[valid_count] = 0;
}

unsigned sim_cache_access(struct sim_cache *cache, uint64_t address)
{
    uint64_t tag = get_tag(address);
    return access_set(SET_OF(cache->l1, tag), tag) ? 0 : access_set(SET_OF(cache->llc, tag), tag) ? 1 : 2;
}

void sim_cache_flush_line(struct sim_cache *cache, uint64_t address)
{
    uint64_t tag = get_tag(address);
    evict_tag(SET_OF(cache->l1, tag), tag);
    evict_tag(SET_OF(cache->llc, tag), tag);
}
