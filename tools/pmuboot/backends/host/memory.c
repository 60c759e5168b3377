/* A region of small pages is mapped twice, so that pmuboot can write pages that measured code cannot. A region of huge
 * pages is mapped once and stays writable, because Linux rarely backs shared memory with huge pages. */
#include <errno.h>
#include <inttypes.h>
#include <linux/mman.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tools/pmuboot/backends/host/numa.h"
#include "tools/pmuboot/os/files.h"

#define GUARD_SIZE (2 * MIB)

/* Returns in bytes the value of the first `key` after the text `start`, or 0. */
static uint64_t read_proc_size(const char *path, const char *start, const char *key)
{
    struct file_contents file;
    const char *cursor = file_read(path, GIB, &file, &(struct error){}) ? strstr((char *)file.bytes, start) : nullptr;
    cursor = cursor ? strstr(cursor, key) : nullptr;
    uint64_t bytes = cursor ? strtoull(cursor + strlen(key), nullptr, 10) * KIB : 0;
    free(file.bytes);
    return bytes;
}

/* Reserves `size` bytes of address space with GUARD_SIZE on each side. Returns nullptr on failure. */
static uint8_t *reserve_address_range(size_t size, size_t alignment)
{
    size_t reserved_size = size + 2 * GUARD_SIZE + alignment;
    uint8_t *start = mmap(nullptr, reserved_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return nullptr;
    size_t padding = align_up((uintptr_t)start + GUARD_SIZE, alignment) - GUARD_SIZE - (uintptr_t)start;
    (void)munmap(start, padding);
    (void)munmap(start + reserved_size - (alignment - padding), alignment - padding);
    return start + padding + GUARD_SIZE;
}

static bool map_fixed_address(const struct memory_region *region, int flags)
{
    flags |= MAP_FIXED | MAP_ANONYMOUS;
    return mmap((void *)region->address, region->size, PROT_READ | PROT_WRITE, flags, -1, 0) != MAP_FAILED;
}

static bool map_small_pages(struct memory_region *region)
{
    if (!map_fixed_address(region, MAP_SHARED | MAP_POPULATE))
        return false;
    void *alias = mremap(region->bytes, 0, region->size, MREMAP_MAYMOVE);
    if (alias != MAP_FAILED)
        region->bytes = alias;
    return alias != MAP_FAILED;
}

static bool map_huge_pages(struct memory_region *region)
{
    int size_flag = (int)find_first_bit(region->page_size) << MAP_HUGE_SHIFT;
    if (map_fixed_address(region, MAP_PRIVATE | MAP_POPULATE | MAP_HUGETLB | size_flag))
        return true;
    if (region->page_size != LARGE_PAGE || !map_fixed_address(region, MAP_PRIVATE))
        return false;
    (void)madvise(region->bytes, region->size, MADV_HUGEPAGE);
    for (size_t offset = 0; offset < region->size; offset += SMALL_PAGE)
        region->bytes[offset] = 0;
    char mapping[24];
    (void)snprintf(mapping, sizeof mapping, "%08" PRIx64 "-", region->address);
    if (read_proc_size("/proc/self/smaps", mapping, "AnonHugePages:") < region->size)
        region->page_size = SMALL_PAGE;
    return true;
}

bool platform_map_region(struct memory_region *region, size_t size, size_t page_size, struct error *error)
{
    *region = (struct memory_region){};
    page_size = MAX(page_size, SMALL_PAGE);
    /* Linux would overcommit, and the OOM killer would run when the pages are touched. */
    uint64_t available = size > 16 * MIB ? read_proc_size("/proc/meminfo", "", "MemAvailable:") : 0;
    if (available && size > available - available / 8)
        return error_set(error, "not enough memory: %zu MiB are needed and %" PRIu64 " MiB are available",
                         (size_t)(size / MIB), available / MIB);
    if (page_size < GIB && !numa_check_available_size(size, error)) /* 1 GiB pages come from a reserved pool. */
        return false;
    size = align_up(MAX(size, 1), page_size);
    uint8_t *address = reserve_address_range(size, region_get_alignment(size));
    if (address) {
        *region = (struct memory_region){
            .bytes = address, .address = (uintptr_t)address, .size = size, .page_size = page_size
        };
        if (page_size == SMALL_PAGE ? map_small_pages(region) : map_huge_pages(region))
            return true;
    }
    error_format_message(
        error, "cannot map %zu KiB: %s%s", (size_t)(size / KIB), strerror(errno),
        page_size > LARGE_PAGE ? "; Linux gives 1 GiB pages only from those reserved at boot (hugepagesz=1G)" : "");
    platform_unmap_region(region);
    return false;
}

static bool has_alias_mapping(const struct memory_region *region)
{
    return (uintptr_t)region->bytes != region->address;
}

void platform_protect_region(const struct memory_region *region, size_t offset, size_t size, enum region_access access)
{
    static const int protections[] = {
        [ACCESS_NONE] = PROT_NONE,
        [ACCESS_READ] = PROT_READ,
        [ACCESS_WRITE] = PROT_READ | PROT_WRITE,
        [ACCESS_EXECUTE] = PROT_READ | PROT_EXEC,
    };
    int protection = protections[access] | (has_alias_mapping(region) ? 0 : PROT_READ | PROT_WRITE);
    (void)mprotect((void *)(region->address + offset), align_up(size, region->page_size), protection);
}

void platform_clear_region(const struct memory_region *region)
{
    static const uint8_t zeros[SMALL_PAGE];
    for (uint8_t *page = region->bytes; page < region->bytes + region->size; page += SMALL_PAGE)
        if (memcmp(page, zeros, SMALL_PAGE) != 0)
            memset(page, 0, SMALL_PAGE);
}

void platform_unmap_region(struct memory_region *region)
{
    if (!region->size)
        return;
    if (has_alias_mapping(region))
        (void)munmap(region->bytes, region->size);
    (void)munmap((void *)(region->address - GUARD_SIZE), region->size + 2 * GUARD_SIZE);
    *region = (struct memory_region){};
}
