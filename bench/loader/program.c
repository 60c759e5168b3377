#include "bench/loader/program.h"

#include <string.h>

#include "bench/engine/markers.h"

#define STACK_SIZE        (8 * MIB)
#define HEAP_SIZE_DEFAULT (64 * MIB)

static void add_to_u64(uint8_t *destination, uint64_t addend)
{
    uint64_t value;
    memcpy(&value, destination, sizeof value);
    value += addend;
    memcpy(destination, &value, sizeof value);
}

static bool map_image(struct loaded_program *program, const struct kernel_build *build, struct error *error)
{
    struct memory_region *memory = &program->memory;
    struct byte_span image = build->fields[FIELD_IMAGE];
    struct machine_code code = { image.bytes, MIN(image.size, program->layout.code_size) };
    size_t size = align_up(program->layout.size, PROGRAM_PAGE_SIZE) + markers_get_trampolines_size(&code);
    if (!platform_map_region(memory, size, PROGRAM_PAGE_SIZE, error))
        return false;
    memcpy(memory->bytes, image.bytes, image.size);
    struct byte_span relocations = build->fields[FIELD_RELOCATIONS];
    for (size_t position = 0; position < relocations.size; position += sizeof(uint32_t)) {
        uint32_t offset;
        memcpy(&offset, relocations.bytes + position, sizeof offset);
        add_to_u64(memory->bytes + offset, memory->address);
    }
    platform_protect_region(memory, 0, program->layout.data_offset, ACCESS_READ);
    platform_protect_region(memory, 0, align_up(program->layout.code_size, PROGRAM_PAGE_SIZE), ACCESS_EXECUTE);
    return true;
}

/* A PROGRAM_MAIN without FIELD_SNAPSHOT restores its data from this copy before each run. */
static bool save_initial_data(struct loaded_program *program, size_t image_size, struct error *error)
{
    const struct program_layout *layout = &program->layout;
    size_t size = MAX(image_size, layout->data_offset + 1) - layout->data_offset;
    if (!platform_map_region(&program->initial_data, size, PROGRAM_PAGE_SIZE, error))
        return false;
    memcpy(program->initial_data.bytes, program->memory.bytes + layout->data_offset, size);
    platform_protect_region(&program->initial_data, 0, program->initial_data.size, ACCESS_READ);
    struct mailbox *mailbox = program->mailbox;
    mailbox->initial_data = program->initial_data.address;
    mailbox->initial_data_size = size;
    return true;
}

/* Only nonzero pages are copied, so if memory is short, less than the upper bound is likely to suffice. */
static bool map_snapshot(struct loaded_program *program, const struct kernel_build *build, struct error *error)
{
    enum { ARGUMENTS_SIZE_MAX = 16 * PROGRAM_PAGE_SIZE }; /* The runtime's argv and strings. */
    struct mailbox *mailbox = program->mailbox;
    size_t header_size = snapshot_get_header_size(mailbox);
    size_t initialized_size = MAX(build->fields[FIELD_IMAGE].size, program->layout.data_offset) -
                              program->layout.data_offset + ARGUMENTS_SIZE_MAX;
    size_t size = *build->fields[FIELD_SNAPSHOT].bytes ? mailbox->data_size + mailbox->heap_size : initialized_size;
    for (; !platform_map_region(&program->snapshot, header_size + size, PROGRAM_PAGE_SIZE, error); size /= 2)
        if (size < initialized_size)
            return false;
    mailbox->snapshot = program->snapshot.address;
    mailbox->snapshot_size = program->snapshot.size;
    return true;
}

bool program_load(struct loaded_program *program, const struct kernel_build *build, uint64_t heap_size,
                  uint64_t page_size, struct error *error)
{
    *program = (struct loaded_program){ .layout = kernel_build_get_layout(build) };
    if (!map_image(program, build, error))
        return false;
    bool is_assembly = program->layout.kind == PROGRAM_ASSEMBLY;
    if (is_assembly && !build->fields[FIELD_SNAPSHOT].bytes)
        return true;

    if (is_assembly)
        heap_size = 0; /* Its --memory is the engine's buffer. */
    else if (!heap_size && program->layout.uses_heap)
        heap_size = HEAP_SIZE_DEFAULT;
    if (!platform_map_region(&program->stack, is_assembly ? PROGRAM_PAGE_SIZE : STACK_SIZE, PROGRAM_PAGE_SIZE, error) ||
        !platform_map_region(&program->mailbox_memory, sizeof *program->mailbox, PROGRAM_PAGE_SIZE, error) ||
        (heap_size &&
         !platform_map_region(&program->heap, heap_size, page_size ? page_size : PROGRAM_PAGE_SIZE, error)))
        return false;
    add_to_u64(program->memory.bytes + program->layout.mailbox_pointer, program->mailbox_memory.address);
    struct mailbox *mailbox = program->mailbox = (void *)program->mailbox_memory.bytes;
    mailbox->stack_top = program->stack.address + program->stack.size;
    mailbox->heap = program->heap.address;
    mailbox->heap_size = program->heap.size;
    mailbox->data = program->memory.address + program->layout.data_offset;
    mailbox->data_size = align_up(program->layout.size, PROGRAM_PAGE_SIZE) - program->layout.data_offset;
    mailbox->arguments_size = MIN(build->fields[FIELD_ARGUMENTS].size, sizeof mailbox->arguments);
    if (mailbox->arguments_size)
        memcpy(mailbox->arguments, build->fields[FIELD_ARGUMENTS].bytes, mailbox->arguments_size);
    if (build->fields[FIELD_SNAPSHOT].bytes)
        return map_snapshot(program, build, error);
    return program->layout.kind != PROGRAM_MAIN || save_initial_data(program, build->fields[FIELD_IMAGE].size, error);
}

void program_unload(struct loaded_program *program)
{
    platform_unmap_region(&program->snapshot);
    platform_unmap_region(&program->initial_data);
    platform_unmap_region(&program->heap);
    platform_unmap_region(&program->mailbox_memory);
    platform_unmap_region(&program->stack);
    platform_unmap_region(&program->memory);
}
