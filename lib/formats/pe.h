/* The headers of a PE32+ image, which are the same in the file and in memory. Names follow Microsoft's PE format. */
#pragma once

#include "lib/math/base.h"

#define PE_SCN_CNT_INITIALIZED_DATA BIT(6)
#define PE_SCN_MEM_READ             BIT(30)

struct [[gnu::packed]] pe_header {
    char signature[4];
    uint16_t machine, number_of_sections;
    uint32_t time_date_stamp, pointer_to_symbol_table, number_of_symbols;
    uint16_t size_of_optional_header, characteristics;

    uint16_t magic, linker_version; /* The optional header starts here. */
    uint32_t size_of_code, size_of_initialized_data, size_of_uninitialized_data, address_of_entry_point, base_of_code;
    uint64_t image_base;
    uint32_t section_alignment, file_alignment, versions[4], size_of_image, size_of_headers, check_sum;
    uint16_t subsystem, dll_characteristics;
    uint64_t stack_and_heap[4];
    uint32_t loader_flags, number_of_rva_and_sizes;
    uint64_t earlier_directories[4];
    uint32_t certificate_table, certificate_table_size;
};

struct [[gnu::packed]] pe_section {
    char name[8];
    uint32_t virtual_size, virtual_address, size_of_raw_data, pointer_to_raw_data;
    uint32_t relocations_and_line_numbers[3], characteristics;
};

struct pe_image {
    struct pe_header *header;
    struct pe_section *sections;
};

/* Fails unless all the headers lie within `size` bytes. */
[[nodiscard]] bool pe_parse_headers(struct pe_image *image, void *bytes, size_t size);

struct pe_section *pe_find_section(const struct pe_image *image, const char *name);
