/* Reads an ELF file produced by the assembler or linker. */
#pragma once

#include <elf.h>

#include "tools/pmuboot/compile/build_context.h"

struct elf_object {
    const uint8_t *bytes;
    const Elf64_Shdr *sections;
    size_t section_count;
    const Elf64_Sym *symbols;
    size_t symbol_count;
    struct byte_span section_names, symbol_names;
};

[[nodiscard]] bool elf_object_read_file(struct elf_object *object, struct build_context *context, const char *path,
                                        struct error *error);

const Elf64_Shdr *elf_find_section(const struct elf_object *object, const char *name); /* Or nullptr. */
const char *elf_get_section_name(const struct elf_object *object, const Elf64_Shdr *section);

/* Returns an empty span for nullptr and for an SHT_NOBITS section. */
struct byte_span elf_get_section_data(const struct elf_object *object, const Elf64_Shdr *section);

const Elf64_Sym *elf_find_symbol(const struct elf_object *object, const char *name); /* nullptr if undefined. */
const char *elf_get_symbol_name(const struct elf_object *object, const Elf64_Sym *symbol);

/* Encodes the symbols of `section_filter`, or of all code for nullptr, as FIELD_SYMBOLS. A label extends to the next
 * label that is not local to it. Offsets are relative to `origin`. */
struct byte_span elf_pack_code_symbols(const struct elf_object *object, struct build_context *context,
                                       const Elf64_Shdr *section_filter, uint64_t origin);
