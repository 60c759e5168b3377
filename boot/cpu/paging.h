/* The two private address spaces. The host one is the firmware's plus the arena and device mappings. The sandbox, for
 * measured code, maps the arena (all regions) and the pages needed to deliver a trap. The firmware's tables are never
 * written. */
#pragma once

#include "boot/uefi/x86.h"

/* Above any physical memory or device address. */
#define ARENA_START UINT64_C(0x7f0000000000)
#define ARENA_SIZE  (512 * GIB)

struct address_spaces {
    uint64_t host_cr3, sandbox_cr3;
    uint64_t *arena;  /* The arena's PDPT: one entry per GiB. */
    uint64_t nx_mask; /* PTE_NX, or 0 on a CPU without it. */
};

extern struct address_spaces address_spaces;

[[nodiscard]] bool paging_init_tables(void);
void paging_free_tables(void);

/* Returns zeroed pages from the firmware, or nullptr. `alignment` is a power of two, at least PAGE_SIZE. */
void *allocate_pages(size_t size, size_t alignment);
void free_pages(void *pages, size_t size);

/* Identity-maps the range in the sandbox with the PTE bits `flags`. */
[[nodiscard]] bool paging_map_in_sandbox(const void *start, size_t size, uint64_t flags);

/* Maps one page of MMIO, uncached, for use on an acquired CPU. Does not allocate; nullptr after 512 pages. */
volatile uint32_t *paging_map_device(uint64_t address);
