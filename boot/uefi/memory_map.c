#include "boot/uefi/memory_map.h"

#include <stdlib.h>

#include "boot/uefi/firmware.h"
#include "boot/uefi/x86.h"

struct memory_map {
    uint8_t *descriptors; /* From malloc. */
    UINTN size, descriptor_size;
};

/* The map is empty if GetMemoryMap fails. */
static struct memory_map read_memory_map(void)
{
    struct memory_map map = {};
    UINTN key;
    UINT32 version;
    if (firmware.boot->GetMemoryMap(&map.size, nullptr, &key, &map.descriptor_size, &version) != EFI_BUFFER_TOO_SMALL)
        return (struct memory_map){};
    map.size += KIB; /* The allocation itself may lengthen the map. */
    map.descriptors = malloc(map.size);
    if (!map.descriptors || firmware.boot->GetMemoryMap(&map.size, (void *)map.descriptors, &key, &map.descriptor_size,
                                                        &version) != EFI_SUCCESS)
        map.size = 0;
    return map;
}

/* Returns nullptr past the last descriptor. */
static const EFI_MEMORY_DESCRIPTOR *get_descriptor(const struct memory_map *map, size_t index)
{
    bool exists = map->descriptor_size >= sizeof(EFI_MEMORY_DESCRIPTOR) && index < map->size / map->descriptor_size;
    return exists ? (const void *)(map->descriptors + index * map->descriptor_size) : nullptr;
}

void memory_map_visit_free_ranges(void (*visit)(void *context, struct physical_range range), void *context)
{
    struct memory_map map = read_memory_map();
    const EFI_MEMORY_DESCRIPTOR *range;
    for (size_t i = 0; (range = get_descriptor(&map, i)); i++)
        if (range->Type == EfiConventionalMemory)
            visit(context, (struct physical_range){ range->PhysicalStart,
                                                    range->PhysicalStart + range->NumberOfPages * EFI_PAGE_SIZE });
    free(map.descriptors);
}

void free_memory_add_range(void *info, struct physical_range range)
{
    struct free_memory_info *memory = info;
    memory->total += range.end - range.start;
    memory->largest = MAX(memory->largest, range.end - range.start);
}

struct free_memory_info memory_map_get_free_size(void)
{
    struct free_memory_info memory = {};
    memory_map_visit_free_ranges(free_memory_add_range, &memory);
    return memory;
}

/* A reserved range counts as RAM if it is cacheable. */
static bool is_ram_address(uint64_t address)
{
    bool is_ram = false;
    struct memory_map map = read_memory_map();
    const EFI_MEMORY_DESCRIPTOR *range;
    for (size_t i = 0; (range = get_descriptor(&map, i)); i++)
        is_ram |= (address - range->PhysicalStart) / EFI_PAGE_SIZE < range->NumberOfPages &&
                  range->Type != EfiMemoryMappedIO &&
                  (range->Type != EfiReservedMemoryType || range->Attribute & EFI_MEMORY_WB);
    free(map.descriptors);
    return is_ram;
}

static bool is_page_mapped(uint64_t address)
{
    uint64_t entry = READ_REGISTER(cr3);
    unsigned level = get_paging_levels();
    if (address >> (level == 5 ? 56 : 47)) /* Outside the lower canonical half. */
        return false;
    do
        entry = ((const uint64_t *)(entry & PTE_ADDRESS))[get_page_table_index(address, level)];
    while ((entry & PTE_PRESENT) && !(entry & PTE_LARGE) && --level);
    return entry & PTE_PRESENT;
}

bool memory_map_is_mapped(uint64_t address, size_t size)
{
    if (address + size < address)
        return false;
    for (uint64_t page = address - address % PAGE_SIZE; page < address + size; page += PAGE_SIZE)
        if (!is_page_mapped(page))
            return false;
    return true;
}

bool memory_map_is_device(uint64_t address, size_t size)
{
    return !is_ram_address(address) && memory_map_is_mapped(address, size);
}
