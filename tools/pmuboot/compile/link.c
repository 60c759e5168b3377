#include "tools/pmuboot/compile/link.h"

#include <stdlib.h>
#include <string.h>

const char *find_sdk_file(struct build_context *context, const char *name, struct error *error)
{
    char *path = find_installed_file(build_printf(context, "sdk/%s", name), error);
    return path ? build_track_memory(context, path) : nullptr;
}

static bool format_link_error(const char *source_name, const char *messages, struct error *error)
{
    static const char *const unresolved[] = { "undefined reference to `", "undefined symbol: " };
    for (size_t i = 0; i < ARRAY_LENGTH(unresolved); i++) {
        const char *name = strstr(messages, unresolved[i]);
        if (name) {
            name += strlen(unresolved[i]);
            return error_set(error, "%s: unresolved symbol '%.*s': there is no C library but what pmuboot.h lists",
                             source_name, (int)strcspn(name, "'\n"), name);
        }
    }
    if (strstr(messages, "R_X86_64_32"))
        return error_set(error,
                         "%s uses a label as a 32-bit address, but may be loaded anywhere: take the address "
                         "with a RIP-relative lea",
                         source_name);
    const char *line = strstr(messages, "error: ");
    if (!line || strstr(messages, "error: ld returned") || strstr(messages, "error: linker command"))
        line = messages;
    while (line > messages && line[-1] != '\n')
        line--;
    return error_set(error, "%s does not compile: %.*s", source_name, (int)strcspn(line, "\n"), line);
}

bool link_program(struct build_context *context, const char *source_name, const char *const *command, bool quiet,
                  struct elf_object *program, struct error *error)
{
    const char *script = find_sdk_file(context, "program.lds", error);
    if (!script)
        return false;
    const char *path = build_make_temp_path(context, "program");
    struct string_vector argv = {};
    string_vector_append_all(&argv, command);
    string_vector_append(&argv, "-Wl,--gc-sections,--build-id=none,-z,notext,-z,norelro,-z,noexecstack");
    string_vector_append_all(
        &argv, (const char *[]){ "-nostdlib", "-static-pie", "-T", script, "-o", path, "-lgcc", nullptr });
    const char *messages;
    enum build_tool_status status = build_run_tool(context, (const char *const *)argv.items, false, &messages, error);
    string_vector_free(&argv);
    if (status == BUILD_TOOL_NOT_RUN)
        return false;
    if (!quiet)
        fputs(messages, stderr);
    return status == BUILD_TOOL_SUCCEEDED ? elf_object_read_file(program, context, path, error)
                                          : format_link_error(source_name, messages, error);
}

static uint32_t get_symbol_offset(const struct elf_object *program, const char *name)
{
    const Elf64_Sym *symbol = elf_find_symbol(program, name);
    return symbol ? (uint32_t)symbol->st_value : 0;
}

static bool is_loaded_section(const Elf64_Shdr *section)
{
    return section->sh_flags & SHF_ALLOC && section->sh_size;
}

/* Sets *image_size to the end of the last section that has contents in the file. */
static bool compute_program_layout(const char *source_name, const struct elf_object *program,
                                   struct program_layout *layout, size_t *image_size, struct error *error)
{
    uint64_t code_size = 0, size = 0, last_read_only = 0;
    uint64_t first_constant = UINT64_MAX, first_writable = UINT64_MAX;
    for (const Elf64_Shdr *section = program->sections; section < program->sections + program->section_count;
         section++) {
        if (!is_loaded_section(section))
            continue;
        if (section->sh_flags & SHF_TLS)
            return error_set(error, "%s has thread-local variables, but there are no threads: make them static",
                             source_name);
        uint64_t end = section->sh_addr + section->sh_size;
        size = MAX(size, MAX(end, section->sh_addralign)); /* A region's alignment follows from its size. */
        if (section->sh_type != SHT_NOBITS)
            *image_size = MAX(*image_size, end);
        if (section->sh_flags & SHF_EXECINSTR)
            code_size = MAX(code_size, end);
        else
            first_constant = MIN(first_constant, section->sh_addr);
        if (section->sh_flags & SHF_WRITE)
            first_writable = MIN(first_writable, section->sh_addr & -PROGRAM_PAGE_SIZE);
        else
            last_read_only = MAX(last_read_only, end);
    }
    code_size = align_up(code_size, sizeof(uint64_t)) + PROGRAM_CODE_RESERVED;
    if (!validate_code_size(source_name, code_size, error))
        return false;
    if (size > PROGRAM_SIZE_MAX || *image_size > KERNEL_FILE_SIZE_MAX)
        return error_set(error, "%s has too much data: the limits are 64 MiB with initial values, and 1 GiB in all",
                         source_name);
    if (first_constant < code_size || first_writable < last_read_only || first_writable >= size)
        return error_set(error, "%s mixes code and writable data: keep them in .text and .data", source_name);
    layout->code_size = (uint32_t)code_size;
    layout->data_offset = (uint32_t)first_writable;
    layout->size = (uint32_t)size;
    return true;
}

/* Writes each addend into `image`, and its offset to the stream `offsets`. */
static bool apply_relocations(const char *source_name, struct byte_span table, uint8_t *image, size_t size,
                              FILE *offsets, struct error *error)
{
    const Elf64_Rela *entries = (const void *)table.bytes;
    for (size_t i = 0; i < table.size / sizeof *entries; i++) {
        uint64_t type = ELF64_R_TYPE(entries[i].r_info);
        if (type == R_X86_64_NONE)
            continue;
        if (type != R_X86_64_RELATIVE || entries[i].r_offset > size - sizeof(uint64_t))
            return error_set(error, "%s needs a dynamic loader (relocation type %u), as ifunc and target_clones do",
                             source_name, (unsigned)type);
        uint32_t offset = (uint32_t)entries[i].r_offset;
        memcpy(image + offset, &entries[i].r_addend, sizeof(uint64_t));
        fwrite(&offset, sizeof offset, 1, offsets);
    }
    return true;
}

/* Whether any code can modify the initial data before the snapshot is taken. */
static bool has_setup_once(const struct elf_object *program, enum program_kind kind)
{
    return kind == PROGRAM_ASSEMBLY ||
           get_symbol_offset(program, "pmuboot_setup_once") != get_symbol_offset(program, "pmuboot_nothing") ||
           elf_get_section_data(program, elf_find_section(program, ".init_array")).size;
}

bool link_fill_kernel_build(struct build_context *context, const char *source_name, const struct elf_object *program,
                            enum program_kind kind, struct kernel_build *build, struct error *error)
{
    static const char *const body_symbols[] = {
        [PROGRAM_ASSEMBLY] = "pmuboot_enter",
        [PROGRAM_KERNEL] = "pmuboot_enter",
        [PROGRAM_MAIN] = "pmuboot_enter_main",
        [PROGRAM_LIBPFC] = "pmuboot_resume",
    };
    const Elf64_Shdr *sites = elf_find_section(program, ".pmuboot.sites");
    struct program_layout layout = {
        .kind = kind,
        .entries = {
            [ENTRY_BODY] = get_symbol_offset(program, body_symbols[kind]),
            [ENTRY_BASELINE] = get_symbol_offset(program, kind == PROGRAM_MAIN ? "pmuboot_enter_empty_main" : "pmuboot_enter_nothing"),
            [ENTRY_SETUP] = get_symbol_offset(program, "pmuboot_prepare"),
            [ENTRY_SETUP_ONCE] = get_symbol_offset(program, "pmuboot_prepare_once"),
        },
        .mailbox_pointer = get_symbol_offset(program, "pmuboot_mailbox"),
        .uses_heap = elf_find_symbol(program, "pmuboot_allocate") != nullptr,
        .sites_offset = sites ? (uint32_t)sites->sh_addr : 0,
        .sites_size = sites ? (uint32_t)sites->sh_size : 0,
    };
    size_t size = sizeof(uint64_t);
    if (!compute_program_layout(source_name, program, &layout, &size, error))
        return false;
    uint8_t *image = build_track_memory(context, calloc(size, 1));
    for (size_t i = 0; i < program->section_count; i++) {
        struct byte_span contents = elf_get_section_data(program, &program->sections[i]);
        if (is_loaded_section(&program->sections[i]) && contents.bytes)
            memcpy(image + program->sections[i].sh_addr, contents.bytes, contents.size);
    }

    struct memory_stream offsets;
    memory_stream_open(&offsets);
    bool relocated = true;
    for (const Elf64_Shdr *section = program->sections; section < program->sections + program->section_count; section++)
        if (is_loaded_section(section) && section->sh_type == SHT_RELA)
            relocated &= apply_relocations(source_name, elf_get_section_data(program, section), image, size,
                                           offsets.stream, error);
    build->fields[FIELD_RELOCATIONS] = memory_stream_close(&offsets, context);

    build->fields[FIELD_LAYOUT] = build_copy_bytes(context, &layout, sizeof layout);
    build->fields[FIELD_IMAGE] = (struct byte_span){ image, size };
    build->fields[FIELD_SYMBOLS] = elf_pack_code_symbols(program, context, nullptr, 0);
    if (kind != PROGRAM_LIBPFC)
        build->fields[FIELD_SNAPSHOT] = build_copy_bytes(context, &(uint8_t){ has_setup_once(program, kind) }, 1);
    return relocated;
}
