/* The heap, backed by the firmware's pool. It must not be used on an acquired CPU. */
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

#include "boot/uefi/firmware.h"

/* The pool aligns to 8 bytes; compilers assume 16. */
enum { ALIGNMENT = 16 };

struct malloc_header {
    void *allocation;
    size_t size;
};

void *malloc(size_t size)
{
    void *allocation;
    size_t total;
    if (ckd_add(&total, size, sizeof(struct malloc_header) + ALIGNMENT) ||
        firmware.boot->AllocatePool(EfiLoaderData, total, &allocation) != EFI_SUCCESS)
        return nullptr;
    struct malloc_header *header = (void *)((char *)allocation + (-(uintptr_t)allocation & (ALIGNMENT - 1)));
    *header = (struct malloc_header){ .allocation = allocation, .size = size };
    return header + 1;
}

void free(void *memory)
{
    if (memory)
        firmware.boot->FreePool(((struct malloc_header *)memory)[-1].allocation);
}

void *calloc(size_t count, size_t size)
{
    size_t total;
    void *memory = ckd_mul(&total, count, size) ? nullptr : malloc(total);
    return memory ? memset(memory, 0, total) : nullptr;
}

void *realloc(void *old, size_t size)
{
    void *memory = malloc(size);
    if (memory && old) {
        memcpy(memory, old, MIN(size, ((struct malloc_header *)old)[-1].size));
        free(old);
    }
    return memory;
}
