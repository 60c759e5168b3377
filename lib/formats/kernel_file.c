#include "lib/formats/kernel_file.h"

#include <stdlib.h>
#include <string.h>

#include "lib/math/crc32.h"

enum { FORMAT_VERSION = 1, TAG_SIZE = 4 };

/* It begins with ud2, so no useful raw code looks like it. */
static const char magic[] = { 0x0f, 0x0b, 'P', 'B', 'K', 'E', 'R', 'N' };

struct kernel_file_header {
    char magic[sizeof magic];
    uint32_t version;
    uint32_t crc; /* Of the bytes after the header. */
};

struct kernel_file_chunk {
    char tag[TAG_SIZE]; /* A reader skips an unknown one that begins in lower case. */
    uint32_t size;
};

/* The last tag closes a build. */
static const char tags[KERNEL_FIELD_COUNT + 1][TAG_SIZE + 1] = {
    [FIELD_NAME] = "NAME",           [FIELD_REGION] = "REGN",       [FIELD_ARGUMENTS] = "ARGS",
    [FIELD_BODY] = "BODY",           [FIELD_SETUP] = "INIT",        [FIELD_SETUP_ONCE] = "ONCE",
    [FIELD_LATE_SETUP] = "LATE",     [FIELD_FINISH] = "FINI",       [FIELD_SYMBOLS] = "SYMS",
    [FIELD_LAYOUT] = "LAYO",         [FIELD_IMAGE] = "IMAG",        [FIELD_RELOCATIONS] = "RELO",
    [FIELD_ORIGIN] = "ORIG",         [FIELD_SNAPSHOT] = "SNAP",     [FIELD_COMPILER] = "comp",
    [FIELD_COMPILER_FLAGS] = "flag", [KERNEL_FIELD_COUNT] = "DONE",
};

bool is_kernel_file(const void *bytes, size_t size)
{
    return size >= sizeof magic && memcmp(bytes, magic, sizeof magic) == 0;
}

static bool read_bytes(struct kernel_file *file, void *destination, size_t size)
{
    if ((size_t)(file->end - file->next) < size)
        return false;
    memcpy(destination, file->next, size);
    file->next += size;
    return true;
}

bool kernel_file_read_build(struct kernel_file *file, struct kernel_build *build)
{
    *build = (struct kernel_build){};
    struct kernel_file_chunk chunk;
    while (read_bytes(file, &chunk, sizeof chunk) && chunk.size <= (size_t)(file->end - file->next)) {
        struct byte_span payload = { file->next, chunk.size };
        file->next += chunk.size;
        size_t field = 0;
        while (field < ARRAY_LENGTH(tags) && memcmp(chunk.tag, tags[field], TAG_SIZE) != 0)
            field++;
        if (field == KERNEL_FIELD_COUNT)
            return true;
        if (field < KERNEL_FIELD_COUNT)
            build->fields[field] = payload;
        else if (chunk.tag[0] < 'a' || chunk.tag[0] > 'z')
            break;
    }
    return false;
}

struct program_layout kernel_build_get_layout(const struct kernel_build *build)
{
    struct program_layout layout;
    memcpy(&layout, build->fields[FIELD_LAYOUT].bytes, sizeof layout);
    return layout;
}

unsigned kernel_build_get_origin(const struct kernel_build *build)
{
    return build->fields[FIELD_ORIGIN].size ? *build->fields[FIELD_ORIGIN].bytes % 64 : 0;
}

/* Reads the first symbol of `remaining`, and advances past it. */
static bool read_next_symbol(struct byte_span *remaining, struct kernel_symbol *symbol)
{
    struct stored_symbol stored;
    if (remaining->size <= sizeof stored)
        return false;
    memcpy(&stored, remaining->bytes, sizeof stored);
    const uint8_t *name = remaining->bytes + sizeof stored;
    const uint8_t *end = memchr(name, '\0', remaining->size - sizeof stored);
    if (!end)
        return false;
    *symbol = (struct kernel_symbol){ (const char *)name, stored.offset, stored.size };
    *remaining = (struct byte_span){ end + 1, remaining->size - (size_t)(end + 1 - remaining->bytes) };
    return true;
}

struct kernel_symbol *kernel_build_read_symbols(const struct kernel_build *build, size_t *count)
{
    struct byte_span remaining = build->fields[FIELD_SYMBOLS];
    struct kernel_symbol *symbols = malloc((remaining.size / sizeof(struct stored_symbol) + 1) * sizeof *symbols);
    *count = 0;
    while (symbols && read_next_symbol(&remaining, &symbols[*count]))
        ++*count;
    return symbols;
}

static bool are_symbols_in_bounds(struct byte_span remaining, size_t code_size)
{
    for (struct kernel_symbol symbol; read_next_symbol(&remaining, &symbol);)
        if (symbol.offset + symbol.size > code_size)
            return false;
    return !remaining.size;
}

static bool is_program_valid(const struct kernel_build *build)
{
    if (build->fields[FIELD_LAYOUT].size < sizeof(struct program_layout) || build->fields[FIELD_BODY].bytes)
        return false;
    struct program_layout layout = kernel_build_get_layout(build);
    struct byte_span relocations = build->fields[FIELD_RELOCATIONS];
    bool is_valid = layout.kind <= PROGRAM_LIBPFC && layout.code_size <= MIN(layout.data_offset, CODE_SIZE_MAX) &&
                    layout.data_offset % PROGRAM_PAGE_SIZE == 0 && layout.data_offset < layout.size &&
                    layout.size <= PROGRAM_SIZE_MAX && layout.mailbox_pointer + sizeof(uint64_t) <= layout.size &&
                    build->fields[FIELD_IMAGE].bytes && build->fields[FIELD_IMAGE].size <= layout.size &&
                    (uint64_t)layout.sites_offset + layout.sites_size <= layout.data_offset &&
                    relocations.size % sizeof(uint32_t) == 0;
    for (size_t i = 0; i < PROGRAM_ENTRY_COUNT; i++)
        is_valid = is_valid && layout.entries[i] + (uint64_t)PROGRAM_CODE_RESERVED < layout.code_size;
    for (size_t position = 0; is_valid && position < relocations.size; position += sizeof(uint32_t)) {
        uint32_t offset;
        memcpy(&offset, relocations.bytes + position, sizeof offset);
        is_valid = offset + sizeof(uint64_t) <= layout.size;
    }
    return is_valid && are_symbols_in_bounds(build->fields[FIELD_SYMBOLS], layout.code_size);
}

static bool is_build_valid(const struct kernel_build *build)
{
    const struct byte_span *fields = build->fields;
    for (size_t field = FIELD_NAME; field <= FIELD_ARGUMENTS; field++)
        if (fields[field].bytes && (!fields[field].size || fields[field].bytes[fields[field].size - 1]))
            return false;
    for (size_t field = FIELD_BODY; field <= FIELD_FINISH; field++)
        if (fields[field].size > CODE_SIZE_MAX)
            return false;
    for (size_t field = FIELD_ORIGIN; field <= FIELD_SNAPSHOT; field++)
        if (fields[field].bytes && fields[field].size != 1)
            return false;
    return fields[FIELD_LAYOUT].bytes ? is_program_valid(build)
                                      : are_symbols_in_bounds(fields[FIELD_SYMBOLS], fields[FIELD_BODY].size);
}

bool open_kernel_file(struct kernel_file *file, const void *bytes, size_t size, struct error *error)
{
    *file = (struct kernel_file){ bytes, (const uint8_t *)bytes + size };
    struct kernel_file_header header;
    if (!is_kernel_file(bytes, size) || !read_bytes(file, &header, sizeof header))
        return error_set(error, "the kernel file is truncated");
    if (header.version != FORMAT_VERSION)
        return error_set(error, "the kernel file is of format %u, and this release reads format %d: update pmuboot",
                         header.version, FORMAT_VERSION);
    if (header.crc != compute_crc32(file->next, size - sizeof header))
        return error_set(error, "the kernel file is corrupt or truncated: its checksum is wrong");
    struct kernel_file remaining = *file;
    do {
        struct kernel_build build;
        if (!kernel_file_read_build(&remaining, &build) || !is_build_valid(&build))
            return error_set(error, "the kernel file is malformed, or needs a later release");
    } while (remaining.next < remaining.end);
    return true;
}

/* Returns the size. Writes nothing if `out` is nullptr. */
static size_t write_chunks(const struct kernel_build *builds, size_t count, uint8_t *out)
{
    size_t size = 0;
    for (const struct kernel_build *build = builds; build < builds + count; build++) {
        for (size_t field = 0; field < ARRAY_LENGTH(tags); field++) {
            struct byte_span payload =
                field < KERNEL_FIELD_COUNT ? build->fields[field] : (struct byte_span){ (const void *)"", 0 };
            if (!payload.bytes)
                continue;
            struct kernel_file_chunk chunk = { .size = (uint32_t)payload.size };
            memcpy(chunk.tag, tags[field], TAG_SIZE);
            if (out) {
                memcpy(out + size, &chunk, sizeof chunk);
                memcpy(out + size + sizeof chunk, payload.bytes, payload.size);
            }
            size += sizeof chunk + payload.size;
        }
    }
    return size;
}

bool serialize_kernel_file(const struct kernel_build *builds, size_t count, uint8_t **bytes, size_t *size,
                           struct error *error)
{
    struct kernel_file_header header = { .version = FORMAT_VERSION };
    *size = sizeof header + write_chunks(builds, count, nullptr);
    if (*size > KERNEL_FILE_SIZE_MAX)
        return error_set(error, "the compiled kernel has %zu bytes; the limit is 64 MiB", *size);
    *bytes = malloc(*size);
    if (!*bytes)
        return error_set(error, "out of memory");
    memcpy(header.magic, magic, sizeof magic);
    header.crc = compute_crc32(*bytes + sizeof header, write_chunks(builds, count, *bytes + sizeof header));
    memcpy(*bytes, &header, sizeof header);
    return true;
}
