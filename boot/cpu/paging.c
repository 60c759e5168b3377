#include "boot/cpu/paging.h"

#include <stdlib.h>
#include <string.h>

#include "boot/uefi/firmware.h"
#include "pmu/cpu/identity.h"

#define LEAF_80000001_EDX_NX BIT(20)
#define DEVICES_START        (ARENA_START - ARENA_SIZE)

struct address_spaces address_spaces;

/* A list of the tables that paging_free_tables frees. */
struct page_table_node {
    uint64_t *entries;
    struct page_table_node *next;
};

static struct page_table_node *allocated_tables;
static uint64_t *device_pages;

void *allocate_pages(size_t size, size_t alignment)
{
    EFI_PHYSICAL_ADDRESS allocation;
    size = align_up(size, PAGE_SIZE);
    size_t padding = alignment - PAGE_SIZE;
    if (firmware.boot->AllocatePages(AllocateAnyPages, EfiLoaderData, (size + padding) / PAGE_SIZE, &allocation) !=
        EFI_SUCCESS)
        return nullptr;
    uint64_t start = align_up(allocation, alignment);
    free_pages((void *)allocation, start - allocation);
    free_pages((void *)(start + size), padding - (start - allocation));
    return memset((void *)start, 0, size);
}

void free_pages(void *pages, size_t size)
{
    if (pages && size)
        firmware.boot->FreePages((EFI_PHYSICAL_ADDRESS)pages, align_up(size, PAGE_SIZE) / PAGE_SIZE);
}

static uint64_t *get_next_table(uint64_t entry)
{
    return (uint64_t *)(entry & PTE_ADDRESS);
}

/* Returns a copy of `original`, or an empty table if it is nullptr. */
static uint64_t *allocate_table(const uint64_t *original)
{
    struct page_table_node *table = malloc(sizeof *table);
    uint64_t *entries = table ? allocate_pages(PAGE_SIZE, PAGE_SIZE) : nullptr;
    if (!entries) {
        free(table);
        return nullptr;
    }
    *table = (struct page_table_node){ .entries = entries, .next = allocated_tables };
    allocated_tables = table;
    return original ? memcpy(entries, original, PAGE_SIZE) : entries;
}

/* Returns the entry for `address` at `level`, allocating the intermediate tables. */
static uint64_t *find_entry(uint64_t root, uint64_t address, unsigned level)
{
    uint64_t *table = get_next_table(root);
    for (unsigned current_level = get_paging_levels(); current_level > level; current_level--) {
        uint64_t *entry = &table[get_page_table_index(address, current_level)];
        if (!*entry) {
            uint64_t *next = allocate_table(nullptr);
            if (!next)
                return nullptr;
            *entry = (uint64_t)next | PTE_TABLE;
        }
        table = get_next_table(*entry);
    }
    return &table[get_page_table_index(address, level)];
}

/* Copies the firmware's tables down to the level that holds the arena's entry. */
static uint64_t *copy_firmware_tables(void)
{
    uint64_t *root = allocate_table(get_next_table(READ_REGISTER(cr3)));
    address_spaces.host_cr3 = (uint64_t)root;
    if (!root || get_paging_levels() == 4)
        return root;
    uint64_t *pml4 = allocate_table(get_next_table(root[0]));
    root[0] = (uint64_t)pml4 | PTE_TABLE;
    return pml4;
}

bool paging_init_tables(void)
{
    address_spaces.nx_mask = read_cpuid_leaf(0x80000001, 0).edx & LEAF_80000001_EDX_NX ? PTE_NX : 0;
    address_spaces.sandbox_cr3 = (uint64_t)allocate_table(nullptr);
    uint64_t *pml4 = copy_firmware_tables();
    if (!pml4 || !address_spaces.sandbox_cr3)
        return false;
    address_spaces.arena = find_entry(address_spaces.sandbox_cr3, ARENA_START, 3);
    pml4[get_page_table_index(ARENA_START, 4)] = (uint64_t)address_spaces.arena | PTE_TABLE;
    pml4[get_page_table_index(DEVICES_START, 4)] = 0;
    device_pages = find_entry(address_spaces.host_cr3, DEVICES_START, 1);
    return address_spaces.arena && device_pages;
}

void paging_free_tables(void)
{
    while (allocated_tables) {
        struct page_table_node *table = allocated_tables;
        allocated_tables = table->next;
        free_pages(table->entries, PAGE_SIZE);
        free(table);
    }
}

bool paging_map_in_sandbox(const void *start, size_t size, uint64_t flags)
{
    for (uint64_t page = (uint64_t)start & PTE_ADDRESS; page < (uint64_t)start + size; page += PAGE_SIZE) {
        uint64_t *entry = find_entry(address_spaces.sandbox_cr3, page, 1);
        if (!entry)
            return false;
        *entry = page | PTE_PRESENT | PTE_ACCESSED | PTE_DIRTY | flags;
    }
    return true;
}

volatile uint32_t *paging_map_device(uint64_t address)
{
    uint64_t new_entry = (address & PTE_ADDRESS) | PTE_PRESENT | PTE_WRITABLE | PTE_PWT | PTE_PCD | PTE_ACCESSED |
                         PTE_DIRTY | address_spaces.nx_mask;
    for (size_t i = 0; i < PAGE_TABLE_ENTRIES; i++) {
        uint64_t old_entry = __sync_val_compare_and_swap(&device_pages[i], 0, new_entry);
        if (!old_entry || old_entry == new_entry)
            return (volatile uint32_t *)(DEVICES_START + i * PAGE_SIZE + address % PAGE_SIZE);
    }
    return nullptr;
}
