/* A constant-time allocator with one free list per size class. */
#include <errno.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

#include "tools/sdk/runtime/runtime.h"

enum { ALIGNMENT = 16, SIZE_CLASS_BITS = 4, SIZE_CLASS_COUNT = 64 << SIZE_CLASS_BITS }; /* 16 per power of two. */

/* Immediately precedes the memory returned to the caller. */
struct heap_block_header {
    char *block;
    size_t block_size;
};

static char *free_blocks[SIZE_CLASS_COUNT]; /* Each begins with a pointer to the next. */
size_t pmuboot_heap_used;

static unsigned get_size_class_shift(size_t size)
{
    return 63 - (unsigned)__builtin_clzll(size | ALIGNMENT << SIZE_CLASS_BITS) - SIZE_CLASS_BITS;
}

static char **get_free_list(size_t block_size)
{
    unsigned shift = get_size_class_shift(block_size);
    return &free_blocks[(shift << SIZE_CLASS_BITS) + (block_size >> shift)];
}

static void *fail_allocation(size_t size)
{
    pmuboot_mailbox->failed_allocation_size = size;
    errno = ENOMEM;
    return nullptr;
}

[[gnu::noinline]] void *pmuboot_allocate(size_t size, size_t alignment)
{
    size_t heap_size = pmuboot_mailbox->heap_size;
    alignment = MAX(alignment, ALIGNMENT);
    if (size > heap_size || alignment > heap_size || alignment & (alignment - 1))
        return fail_allocation(size);
    size_t block_size = align_up(size + alignment, BIT(get_size_class_shift(size + alignment)));
    char **list = get_free_list(block_size);
    char *block = *list;
    if (block) {
        *list = *(char **)block;
    } else if (block_size <= heap_size - pmuboot_heap_used) {
        block = (char *)pmuboot_mailbox->heap + pmuboot_heap_used;
        pmuboot_heap_used += block_size;
    } else {
        return fail_allocation(size);
    }
    struct heap_block_header *memory = (void *)align_up((uintptr_t)block + sizeof *memory, alignment);
    memory[-1] = (struct heap_block_header){ block, block_size };
    return memory;
}

void *malloc(size_t size)
{
    return pmuboot_allocate(size, ALIGNMENT);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return pmuboot_allocate(size, alignment);
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    *memory = pmuboot_allocate(size, alignment);
    return *memory ? 0 : ENOMEM;
}

void free(void *memory)
{
    if (!memory)
        return;
    struct heap_block_header header = ((struct heap_block_header *)memory)[-1];
    char **list = get_free_list(header.block_size);
    *(char **)header.block = *list;
    *list = header.block;
}

void *calloc(size_t count, size_t size)
{
    size_t total;
    void *memory = ckd_mul(&total, count, size) ? fail_allocation(SIZE_MAX) : malloc(total);
    return memory ? memset(memory, 0, total) : nullptr;
}

void *realloc(void *old, size_t size)
{
    if (!old)
        return malloc(size);
    struct heap_block_header header = ((struct heap_block_header *)old)[-1];
    size_t capacity = (size_t)(header.block + header.block_size - (char *)old);
    if (size <= capacity)
        return old;
    void *memory = malloc(size);
    if (memory) {
        memcpy(memory, old, capacity);
        free(old);
    }
    return memory;
}
