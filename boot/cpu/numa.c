#include "boot/cpu/numa.h"

#include <string.h>

#include "bench/platform/numa.h"
#include "bench/platform/platform.h"
#include "boot/cpu/paging.h"
#include "boot/uefi/firmware.h"
#include "lib/formats/srat.h"

enum { NODE_RANGES_MAX = 64 };

static struct {
    int node;
    size_t range_count; /* 0 if allocations can use all memory. */
    struct physical_range ranges[NODE_RANGES_MAX];
} selection = { .node = NODE_UNKNOWN };

static struct srat_reader open_srat(void)
{
    size_t length = 0;
    const void *table = firmware_find_acpi_table("SRAT", &length);
    return srat_create_reader(table, length);
}

int platform_get_cpu_node(unsigned cpu)
{
    struct srat_reader reader = open_srat();
    for (struct srat_entry entry; srat_read_entry(&reader, &entry);)
        if (!entry.is_memory && entry.apic_id == platform_get_cpu_topology(cpu).apic_id)
            return (int)entry.node;
    return reader.node_count > 1 ? NODE_UNKNOWN : 0;
}

/* Merges consecutive ranges, because an allocation can span them. */
static void add_node_range(uint64_t start, uint64_t end)
{
    if (selection.range_count && selection.ranges[selection.range_count - 1].end == start)
        selection.ranges[selection.range_count - 1].end = end;
    else if (selection.range_count < NODE_RANGES_MAX)
        selection.ranges[selection.range_count++] = (struct physical_range){ start, end };
}

bool platform_select_node(int node, struct error *error)
{
    selection.node = NODE_UNKNOWN;
    selection.range_count = 0;
    if (node == NODE_UNKNOWN)
        return true;
    struct srat_reader reader = open_srat();
    for (struct srat_entry entry; srat_read_entry(&reader, &entry);)
        if (entry.is_memory && entry.node == (unsigned)node)
            add_node_range(entry.start, entry.end);
    unsigned node_count = MAX(reader.node_count, 1);
    if ((unsigned)node >= node_count)
        return error_set(error, "there is no NUMA node %d: this machine has %u, numbered from 0", node, node_count);
    if (node_count == 1 || !numa_get_free_size().total)
        selection.range_count = 0;
    if (node_count > 1 && !selection.range_count)
        return error_set(error, "NUMA node %d has no memory that the firmware can allocate", node);
    selection.node = node;
    return true;
}

int platform_get_selected_node(void)
{
    return selection.node;
}

int numa_get_bound_node(void)
{
    return selection.range_count ? selection.node : NODE_UNKNOWN;
}

struct node_search {
    uint64_t size, alignment;
    uint64_t address; /* The highest that fits, or 0. */
    struct free_memory_info free_memory;
};

static void search_free_range(void *context, struct physical_range free_range)
{
    struct node_search *search = context;
    for (const struct physical_range *range = selection.ranges; range < selection.ranges + selection.range_count;
         range++) {
        uint64_t start = MAX(MAX(range->start, free_range.start), MIB), end = MIN(range->end, free_range.end);
        if (start >= end || !memory_map_is_mapped(end - 1, 1))
            continue;
        free_memory_add_range(&search->free_memory, (struct physical_range){ start, end });
        uint64_t address = (end - search->size) & -search->alignment;
        if (end - start >= search->size && address >= start)
            search->address = MAX(search->address, address);
    }
}

static struct node_search search_node(size_t size, size_t alignment)
{
    struct node_search search = { .size = size, .alignment = alignment };
    memory_map_visit_free_ranges(search_free_range, &search);
    return search;
}

struct free_memory_info numa_get_free_size(void)
{
    return selection.range_count ? search_node(PAGE_SIZE, PAGE_SIZE).free_memory : memory_map_get_free_size();
}

void *numa_allocate_pages(size_t size, size_t alignment)
{
    enum { ATTEMPTS_MAX = 3 }; /* A firmware timer event can allocate the range after the search. */
    if (!selection.range_count)
        return allocate_pages(size, alignment);
    size = align_up(size, PAGE_SIZE);
    for (unsigned attempt = 0; attempt < ATTEMPTS_MAX; attempt++) {
        EFI_PHYSICAL_ADDRESS address = search_node(size, alignment).address;
        if (address &&
            firmware.boot->AllocatePages(AllocateAddress, EfiLoaderData, size / PAGE_SIZE, &address) == EFI_SUCCESS)
            return memset((void *)address, 0, size);
    }
    return nullptr;
}
