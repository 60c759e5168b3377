#include "bench/engine/workspace.h"

#define CODE_SPACE_SIZE_MIN     (128 * KIB)
#define CODE_SPACE_RETAINED_MAX (4 * MIB)
#define CODE_SPACE_TRAILER_SIZE (2 * SMALL_PAGE)

bool code_space_reserve(struct memory_region *space, size_t code_size, struct error *error)
{
    size_t size = align_up(MAX(code_size, CODE_SPACE_SIZE_MIN), SMALL_PAGE);
    if (size + CODE_SPACE_TRAILER_SIZE <= space->size)
        return true;
    platform_unmap_region(space);
    if (!platform_map_region(space, size + CODE_SPACE_TRAILER_SIZE, SMALL_PAGE, error))
        return false;
    platform_protect_region(space, 0, size, ACCESS_EXECUTE);
    platform_protect_region(space, size, SMALL_PAGE, ACCESS_NONE);
    return true;
}

struct emitter code_space_create_emitter(const struct memory_region *space)
{
    return (struct emitter){ .bytes = space->bytes,
                             .address = space->address,
                             .data_address = space->address + space->size - SMALL_PAGE };
}

void *code_space_get_data(const struct memory_region *space)
{
    return space->bytes + space->size - SMALL_PAGE;
}

bool workspace_prepare(struct workspace *workspace, size_t code_size, struct error *error)
{
    for (size_t i = 0; i < SCRATCH_AREA_COUNT; i++)
        if (!workspace->scratch[i].size &&
            !platform_map_region(&workspace->scratch[i], SCRATCH_SIZE, SMALL_PAGE, error))
            return false;
    return code_space_reserve(&workspace->code_space, code_size, error);
}

void workspace_reset(struct workspace *workspace)
{
    for (size_t i = 0; i < SCRATCH_AREA_COUNT; i++)
        if (workspace->scratch[i].size)
            platform_clear_region(&workspace->scratch[i]);
    if (workspace->code_space.size > CODE_SPACE_RETAINED_MAX)
        platform_unmap_region(&workspace->code_space);
}

void workspace_free(struct workspace *workspace)
{
    for (size_t i = 0; i < SCRATCH_AREA_COUNT; i++)
        platform_unmap_region(&workspace->scratch[i]);
    platform_unmap_region(&workspace->code_space);
}

void workspace_get_pointers(const struct workspace *workspace, uint64_t pointers[SCRATCH_AREA_COUNT])
{
    for (size_t i = 0; i < SCRATCH_AREA_COUNT; i++)
        pointers[i] = workspace->scratch[i].address + SCRATCH_SIZE / 2;
}
