#include "boot/cpu/region.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/platform/numa.h"
#include "boot/cpu/numa.h"
#include "boot/cpu/paging.h"
#include "pmu/cpu/identity.h"

#define LEAF_80000001_EDX_1G_PAGES BIT(26)

/* Over 1 GiB, so that regions share no table, and not a power of two, so that a round offset misses the next region. */
#define REGION_GAP (GIB + 38 * MIB)

struct region_mapping {
    struct memory_region region;
    uint64_t *leaf_entries; /* One for each page, in order. */
    uint64_t *tables;
    size_t tables_size;
    struct region_mapping *next; /* Sorted by address. */
};

static struct region_mapping *mappings;

static struct region_mapping **find_link(uint64_t address)
{
    struct region_mapping **link = &mappings;
    while (*link && address - (*link)->region.address >= (*link)->region.size)
        link = &(*link)->next;
    return link;
}

/* The region must be mapped. */
static uint64_t *get_leaf_entries(const struct memory_region *region)
{
    const struct region_mapping *mapping = *find_link(region->address);
    if (!mapping)
        __builtin_trap();
    return mapping->leaf_entries;
}

static size_t count_spans(const struct memory_region *region, uint64_t span)
{
    return (region->address + region->size - 1) / span - region->address / span + 1;
}

static uint64_t *get_arena_entry(const struct memory_region *region)
{
    return &address_spaces.arena[(region->address - ARENA_START) / GIB];
}

/* Sets entries[i] to first_entry + i * step. */
static void fill_entries(uint64_t *entries, size_t count, uint64_t first_entry, size_t step)
{
    for (uint64_t *end = entries + count; entries < end; first_entry += step)
        *entries++ = first_entry;
}

/* The tables of each level are contiguous, so that the leaf entries form one array. */
static bool build_tables(struct region_mapping *mapping)
{
    const struct memory_region *region = &mapping->region;
    mapping->leaf_entries = get_arena_entry(region);
    if (region->page_size == GIB)
        return true;
    size_t directory_count = count_spans(region, GIB);
    size_t page_table_count = region->page_size == PAGE_SIZE ? count_spans(region, LARGE_PAGE) : 0;
    mapping->tables_size = (directory_count + page_table_count) * PAGE_SIZE;
    mapping->tables = numa_allocate_pages(mapping->tables_size, PAGE_SIZE);
    if (!mapping->tables)
        return false;
    fill_entries(mapping->leaf_entries, directory_count, (uint64_t)mapping->tables | PTE_TABLE, PAGE_SIZE);
    mapping->leaf_entries = &mapping->tables[region->address % GIB / LARGE_PAGE];
    if (page_table_count) {
        uint64_t *page_tables = &mapping->tables[directory_count * PAGE_TABLE_ENTRIES];
        fill_entries(mapping->leaf_entries, page_table_count, (uint64_t)page_tables | PTE_TABLE, PAGE_SIZE);
        mapping->leaf_entries = page_tables;
    }
    return true;
}

/* PTE_GLOBAL keeps the TLB entries across switches between the host and sandbox address spaces. */
static uint64_t get_leaf_flags(const struct memory_region *region, enum region_access access)
{
    uint64_t flags = PTE_USER | PTE_ACCESSED | PTE_GLOBAL | (region->page_size > PAGE_SIZE ? PTE_LARGE : 0);
    return flags | (access != ACCESS_NONE ? PTE_PRESENT : 0) | (access == ACCESS_WRITE ? PTE_WRITABLE : 0) |
           (access != ACCESS_EXECUTE ? address_spaces.nx_mask : 0);
}

static struct region_mapping **allocate_virtual_range(struct memory_region *region)
{
    uint64_t alignment = MAX(region_get_alignment(region->size), LARGE_PAGE);
    struct region_mapping **link = &mappings;
    region->address = align_up(ARENA_START + REGION_GAP, alignment);
    for (; *link && region->address + region->size + REGION_GAP > (*link)->region.address; link = &(*link)->next)
        region->address = align_up((*link)->region.address + (*link)->region.size + REGION_GAP, alignment);
    return region->address + region->size <= ARENA_START + ARENA_SIZE ? link : nullptr;
}

static bool report_allocation_failure(size_t size, size_t page_size, struct error *error)
{
    char location[32] = "";
    if (numa_get_bound_node() != NODE_UNKNOWN)
        (void)snprintf(location, sizeof location, " on NUMA node %d", numa_get_bound_node());
    struct free_memory_info memory = numa_get_free_size();
    return error_set(error,
                     "not enough memory%s: cannot allocate %zu contiguous KiB in pages of %zu KiB; %zu KiB are free, "
                     "and the largest free range is %zu KiB",
                     location, size / KIB, page_size / KIB, memory.total / KIB, memory.largest / KIB);
}

bool platform_map_region(struct memory_region *region, size_t size, size_t page_size, struct error *error)
{
    *region = (struct memory_region){};
    if (page_size == GIB && !(read_cpuid_leaf(0x80000001, 0).edx & LEAF_80000001_EDX_1G_PAGES))
        return error_set(error, "this CPU has no 1 GiB pages: use --pages 2m");
    struct region_mapping new_mapping = { .region = { .size = align_up(MAX(size, 1), page_size),
                                                      .page_size = page_size } };
    struct region_mapping **link = size <= ARENA_SIZE ? allocate_virtual_range(&new_mapping.region) : nullptr;
    struct region_mapping *mapping = link ? malloc(sizeof *mapping) : nullptr;
    new_mapping.region.bytes = mapping ? numa_allocate_pages(new_mapping.region.size, page_size) : nullptr;
    if (!new_mapping.region.bytes || !build_tables(&new_mapping)) {
        free_pages(new_mapping.region.bytes, new_mapping.region.size);
        free(mapping);
        return report_allocation_failure(size, page_size, error);
    }
    new_mapping.next = *link;
    *mapping = new_mapping;
    *link = mapping;
    *region = new_mapping.region;
    platform_protect_region(region, 0, region->size, ACCESS_WRITE);
    return true;
}

/* Needs no TLB flush, because acquiring a CPU flushes the TLB. */
void platform_protect_region(const struct memory_region *region, size_t offset, size_t size, enum region_access access)
{
    size_t first = offset / region->page_size;
    size_t count = align_up(offset + size, region->page_size) / region->page_size - first;
    fill_entries(get_leaf_entries(region) + first, count,
                 (uint64_t)(region->bytes + first * region->page_size) | get_leaf_flags(region, access),
                 region->page_size);
}

void platform_clear_region(const struct memory_region *region)
{
    enum { BATCH_SIZE = 16 };
    uint64_t *leaves = get_leaf_entries(region);
    size_t count = region->size / region->page_size;
    for (size_t first = 0; first < count; first += BATCH_SIZE) {
        /* Few pages are dirty, so clean batches are skipped with one test. */
        uint64_t batch_flags = first + BATCH_SIZE > count ? PTE_DIRTY : 0;
        if (!batch_flags) {
#pragma GCC unroll 16
            for (size_t i = 0; i < BATCH_SIZE; i++)
                batch_flags |= leaves[first + i];
        }
        for (size_t i = first; (batch_flags & PTE_DIRTY) && i < MIN(first + BATCH_SIZE, count); i++) {
            if (leaves[i] & PTE_DIRTY)
                memset(region->bytes + i * region->page_size, 0, region->page_size);
            leaves[i] &= ~PTE_DIRTY;
        }
    }
}

void platform_unmap_region(struct memory_region *region)
{
    if (!region->bytes)
        return;
    struct region_mapping **link = find_link(region->address);
    struct region_mapping *mapping = *link;
    *link = mapping->next;
    memset(get_arena_entry(region), 0, count_spans(region, GIB) * sizeof *address_spaces.arena);
    free_pages(mapping->tables, mapping->tables_size);
    free_pages(region->bytes, region->size);
    free(mapping);
    *region = (struct memory_region){};
}

bool region_is_readable(uint64_t address, size_t size)
{
    for (uint64_t cursor = address; cursor < address + size; cursor++) {
        const struct region_mapping *mapping = *find_link(cursor);
        if (!mapping ||
            !(mapping->leaf_entries[(cursor - mapping->region.address) / mapping->region.page_size] & PTE_PRESENT))
            return false;
    }
    return true;
}

void region_map_range_view(const struct range_views *views, bool inside)
{
    for (size_t i = 0; i < views->view_count; i++) {
        const struct memory_region *region = views->views[i].region;
        const struct memory_region *copy = &views->views[i].inside;
        fill_entries(get_leaf_entries(region), copy->size / PAGE_SIZE,
                     (uint64_t)(inside ? copy : region)->bytes | get_leaf_flags(region, ACCESS_EXECUTE), PAGE_SIZE);
        for (size_t offset = 0; offset < copy->size; offset += PAGE_SIZE)
            invalidate_page(region->address + offset);
    }
}
