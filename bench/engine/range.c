#include "bench/engine/range.h"

#include <string.h>

#include "lib/formats/instruction_length.h"
#include "lib/text/number.h"
#include "lib/text/string_utils.h"

enum { INT3 = 0xcc, VIEW_OF_WINDOWS = 0, VIEW_OF_PROGRAM = 1 };

static bool parse_offsets(const char *range_spec, uint64_t *start, uint64_t *end)
{
    char first[NUMBER_STRING_SIZE] = "";
    size_t length = strcspn(range_spec, "-");
    if (!range_spec[length] || length >= sizeof first)
        return false;
    memcpy(first, range_spec, length);
    return number_parse_u64(first, start) && number_parse_u64(range_spec + length + 1, end);
}

static bool find_symbol(const struct kernel *kernel, const char *name, uint64_t *start, uint64_t *end,
                        struct error *error)
{
    const struct kernel_symbol *found = nullptr;
    char names[240] = "";
    for (const struct kernel_symbol *symbol = kernel->symbols; symbol < kernel->symbols + kernel->symbol_count;
         symbol++) {
        if (strcmp(symbol->name, name) == 0 && found && found->offset != symbol->offset)
            return error_set(error, "--range: two symbols are named '%.80s': give START-END", name);
        if (strcmp(symbol->name, name) == 0)
            found = symbol;
        if (!string_has_prefix(symbol->name, "pmuboot_"))
            string_append_format(names, sizeof names, "%s%s", *names ? ", " : "", symbol->name);
    }
    if (!found)
        return error_set(error, "--range takes START-END or a symbol, and the kernel has no '%.80s'%s%s", name,
                         *names ? "; it has " : "", names);
    *start = found->offset;
    *end = found->offset + found->size;
    return true;
}

/* A compiler names the copies and cold parts of a function after it: work.constprop.0, work.cold. */
static bool check_symbol_is_contiguous(const struct kernel *kernel, const char *name, uint64_t start, uint64_t end,
                                       struct error *error)
{
    size_t length = strlen(name);
    for (const struct kernel_symbol *symbol = kernel->symbols; symbol < kernel->symbols + kernel->symbol_count;
         symbol++)
        if (strncmp(symbol->name, name, length) == 0 && symbol->name[length] == '.' && symbol->size &&
            (symbol->offset < start || symbol->offset >= end))
            return error_set(error,
                             "--range %.60s would miss %.80s, which the compiler split off: mark the function "
                             "[[gnu::noipa]] and give --cflags -fno-reorder-blocks-and-partition",
                             name, symbol->name);
    return true;
}

/* Rounds *offset up to an instruction boundary, by decoding from the last symbol before it. */
static bool align_to_instruction(const struct kernel *kernel, uint64_t *offset, struct error *error)
{
    struct machine_code code = kernel_get_code(kernel);
    uint64_t boundary = 0;
    for (size_t i = 0; i < kernel->symbol_count; i++)
        if (kernel->symbols[i].offset <= *offset)
            boundary = MAX(boundary, kernel->symbols[i].offset);
    while (boundary < *offset) {
        size_t length = get_instruction_length(code.bytes + boundary, code.size - boundary);
        if (!length)
            return error_set(error, "--range: no valid instruction at offset 0x%llx", (unsigned long long)boundary);
        boundary += length;
    }
    *offset = boundary;
    return true;
}

static void move_to_inside_view(const struct memory_region *outside, const struct memory_region *inside, size_t offset,
                                size_t size)
{
    memcpy(inside->bytes + offset, outside->bytes + offset, size);
    memset(outside->bytes + offset, INT3, size);
}

/* The offset of the user's code in a program, which --align pads. */
static uint64_t get_origin(const struct kernel *kernel)
{
    for (size_t i = 0; i < kernel->symbol_count; i++)
        if (strcmp(kernel->symbols[i].name, PROGRAM_ORIGIN_SYMBOL) == 0)
            return kernel->symbols[i].offset;
    return 0;
}

bool range_open(struct code_range *range, const struct kernel *kernel, const char *range_spec, struct error *error)
{
    uint64_t start, end, origin = get_origin(kernel);
    size_t size = kernel_get_code(kernel).size - origin;
    bool by_offsets = parse_offsets(range_spec, &start, &end);
    if (!by_offsets && !(find_symbol(kernel, range_spec, &start, &end, error) &&
                         check_symbol_is_contiguous(kernel, range_spec, start, end, error)))
        return false;
    if (by_offsets) {
        if (MAX(start, end) > size)
            return error_set(error, "--range %.80s is past the end of the code, which has %zu bytes", range_spec, size);
        start += origin;
        end += origin;
        if (!align_to_instruction(kernel, &start, error) || !align_to_instruction(kernel, &end, error))
            return false;
    }
    if (end > origin + size)
        return error_set(error, "--range %.80s is past the end of the code", range_spec);
    if (start >= end)
        return error_set(error, "no instruction begins in --range %.80s", range_spec);
    *range =
        (struct code_range){ .kernel = kernel, .start = start - origin, .end = end - origin, .views.view_count = 1 };
    if (!kernel->program)
        return true;

    struct memory_region *inside = &range->views.views[VIEW_OF_PROGRAM].inside;
    if (!platform_map_region(inside, kernel->program_code_size, SMALL_PAGE, error))
        return false;
    range->views.views[range->views.view_count++].region = kernel->program;
    range->address = kernel->program->address + start;
    memset(inside->bytes, INT3, inside->size);
    move_to_inside_view(kernel->program, inside, start, end - start);
    return true;
}

void range_close(struct code_range *range)
{
    for (size_t i = 0; i < range->views.view_count; i++)
        platform_unmap_region(&range->views.views[i].inside);
}

bool range_reserve_view(struct code_range *range, const struct memory_region *space, size_t size, struct error *error)
{
    struct memory_region *inside = &range->views.views[VIEW_OF_WINDOWS].inside;
    range->views.views[VIEW_OF_WINDOWS].region = space;
    platform_unmap_region(inside);
    return platform_map_region(inside, size, SMALL_PAGE, error);
}

void range_build_views(struct code_range *range, const struct memory_region *space, const struct window *measured,
                       const struct window calibration[2])
{
    const struct memory_region *inside = &range->views.views[VIEW_OF_WINDOWS].inside;
    memset(inside->bytes, INT3, inside->size);
    for (size_t i = 0; i < 2; i++)
        move_to_inside_view(space, inside, calibration[i].body.address - space->address, calibration[i].body.copies);
    if (!range->kernel->program && measured->body.copies) {
        range->address = measured->body.address + range->start;
        move_to_inside_view(space, inside, range->address - space->address, range->end - range->start);
    }
}

const struct range_views *range_select_views(struct code_range *range, const struct window *calibration)
{
    range->views.start = calibration ? calibration->body.address : range->address;
    range->views.end = range->views.start + (calibration ? calibration->body.copies : range->end - range->start);
    return &range->views;
}
