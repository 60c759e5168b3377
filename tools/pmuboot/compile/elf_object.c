#include "tools/pmuboot/compile/elf_object.h"

#include <stdlib.h>
#include <string.h>

#define OBJECT_SIZE_MAX (128 * MIB)

static bool is_range_in_file(struct byte_span file, uint64_t offset, uint64_t size)
{
    return offset <= file.size && size <= file.size - offset;
}

static bool parse_elf_headers(struct elf_object *object, struct byte_span file)
{
    const Elf64_Ehdr *header = (const void *)file.bytes;
    if (file.size < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != EM_X86_64 ||
        !is_range_in_file(file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)) ||
        header->e_shstrndx >= header->e_shnum)
        return false;
    *object = (struct elf_object){ .bytes = file.bytes,
                                   .sections = (const void *)(file.bytes + header->e_shoff),
                                   .section_count = header->e_shnum };
    for (const Elf64_Shdr *section = object->sections; section < object->sections + object->section_count; section++) {
        if (section->sh_type != SHT_NOBITS && !is_range_in_file(file, section->sh_offset, section->sh_size))
            return false;
        if (section->sh_type == SHT_SYMTAB && section->sh_link < object->section_count) {
            object->symbols = (const void *)elf_get_section_data(object, section).bytes;
            object->symbol_count = section->sh_size / sizeof *object->symbols;
            object->symbol_names = elf_get_section_data(object, &object->sections[section->sh_link]);
        }
    }
    object->section_names = elf_get_section_data(object, &object->sections[header->e_shstrndx]);
    return true;
}

bool elf_object_read_file(struct elf_object *object, struct build_context *context, const char *path,
                          struct error *error)
{
    struct byte_span file;
    return build_read_file(context, path, OBJECT_SIZE_MAX, &file, error) &&
           (parse_elf_headers(object, file) || error_set(error, "the tools did not produce an x86-64 ELF file"));
}

static const char *get_string_table_entry(struct byte_span names, size_t offset)
{
    return offset < names.size ? (const char *)names.bytes + offset : "";
}

const char *elf_get_section_name(const struct elf_object *object, const Elf64_Shdr *section)
{
    return get_string_table_entry(object->section_names, section->sh_name);
}

const char *elf_get_symbol_name(const struct elf_object *object, const Elf64_Sym *symbol)
{
    return get_string_table_entry(object->symbol_names, symbol->st_name);
}

const Elf64_Shdr *elf_find_section(const struct elf_object *object, const char *name)
{
    for (size_t i = 0; i < object->section_count; i++)
        if (strcmp(elf_get_section_name(object, &object->sections[i]), name) == 0)
            return &object->sections[i];
    return nullptr;
}

const Elf64_Sym *elf_find_symbol(const struct elf_object *object, const char *name)
{
    for (size_t i = 0; i < object->symbol_count; i++)
        if (object->symbols[i].st_shndx && strcmp(elf_get_symbol_name(object, &object->symbols[i]), name) == 0)
            return &object->symbols[i];
    return nullptr;
}

struct byte_span elf_get_section_data(const struct elf_object *object, const Elf64_Shdr *section)
{
    if (!section || section->sh_type == SHT_NOBITS)
        return (struct byte_span){};
    return (struct byte_span){ object->bytes + section->sh_offset, section->sh_size };
}

static int compare_symbol_addresses(const void *a, const void *b)
{
    const Elf64_Sym *left = a;
    const Elf64_Sym *right = b;
    if (left->st_value != right->st_value)
        return left->st_value < right->st_value ? -1 : 1;
    return (left->st_name > right->st_name) - (left->st_name < right->st_name);
}

/* NASM prefixes a local label with the name of its parent label. */
static bool is_local_label(const char *name, const char *parent)
{
    size_t length = strlen(parent);
    return strncmp(name, parent, length) == 0 && name[length] == '.';
}

static bool is_code_symbol(const struct elf_object *object, const Elf64_Sym *symbol, const Elf64_Shdr *section_filter)
{
    const char *name = elf_get_symbol_name(object, symbol);
    bool is_macro_generated = !*name || strncmp(name, "..@", 3) == 0 || strcmp(name, "pmuboot_kernel") == 0;
    bool is_origin = section_filter && strcmp(name, PROGRAM_ORIGIN_SYMBOL) == 0;
    if (is_macro_generated || is_origin || !symbol->st_shndx || symbol->st_shndx >= object->section_count)
        return false;
    const Elf64_Shdr *section = &object->sections[symbol->st_shndx];
    return (section_filter ? section == section_filter : section->sh_flags & SHF_EXECINSTR) &&
           ELF64_ST_TYPE(symbol->st_info) != STT_SECTION && symbol->st_value - section->sh_addr < section->sh_size;
}

static uint64_t compute_symbol_size(const struct elf_object *object, const Elf64_Sym *symbol, const Elf64_Sym *end)
{
    const Elf64_Shdr *section = &object->sections[symbol->st_shndx];
    uint64_t remaining = section->sh_addr + section->sh_size - symbol->st_value;
    if (symbol->st_size)
        return MIN(remaining, symbol->st_size);
    const char *name = elf_get_symbol_name(object, symbol);
    for (const Elf64_Sym *next = symbol + 1; next < end; next++)
        if (next->st_value > symbol->st_value && !is_local_label(elf_get_symbol_name(object, next), name))
            return MIN(remaining, next->st_value - symbol->st_value);
    return remaining;
}

struct byte_span elf_pack_code_symbols(const struct elf_object *object, struct build_context *context,
                                       const Elf64_Shdr *section_filter, uint64_t origin)
{
    Elf64_Sym *sorted = build_track_memory(context, calloc(object->symbol_count + 1, sizeof *sorted));
    size_t count = 0;
    for (size_t i = 0; i < object->symbol_count; i++)
        if (is_code_symbol(object, &object->symbols[i], section_filter))
            sorted[count++] = object->symbols[i];
    qsort(sorted, count, sizeof *sorted, compare_symbol_addresses);

    struct memory_stream field;
    memory_stream_open(&field);
    for (const Elf64_Sym *symbol = sorted; symbol < sorted + count; symbol++) {
        struct stored_symbol stored = { (uint32_t)(symbol->st_value - origin),
                                        (uint32_t)compute_symbol_size(object, symbol, sorted + count) };
        fwrite(&stored, sizeof stored, 1, field.stream);
        fprintf(field.stream, "%s%c", elf_get_symbol_name(object, symbol), '\0');
    }
    return memory_stream_close(&field, context);
}
