#include "tools/pmuboot/image/embed.h"

#include <string.h>

#include "bench/cli/plan.h"
#include "lib/formats/archive.h"
#include "lib/formats/pe.h"
#include "tools/pmuboot/os/memory.h"

/* The alignments that objcopy uses. */
enum { FILE_ALIGNMENT = 512, SECTION_ALIGNMENT = 4096 };

static bool can_add_section(const struct file_contents *efi, struct error *error)
{
    struct pe_image image;
    if (!pe_parse_headers(&image, efi->bytes, efi->size) || image.header->file_alignment != FILE_ALIGNMENT ||
        image.header->section_alignment != SECTION_ALIGNMENT)
        return error_set(error, "pmuboot.efi is damaged, or is not the output of the build");
    if (image.header->certificate_table_size)
        return error_set(error, "pmuboot.efi is signed: embed the plan in an unsigned one, and sign the result");
    if (pe_find_section(&image, ARCHIVE_SECTION))
        return error_set(error, "pmuboot.efi has an embedded plan already");
    if ((uint8_t *)(image.sections + image.header->number_of_sections + 1) > efi->bytes + image.header->size_of_headers)
        return error_set(error, "pmuboot.efi has no space for another section header");
    return true;
}

static size_t compute_archive_size(const struct payload *payload)
{
    size_t size = payload->plan ? archive_get_entry_size(PLAN_FILE_NAME, payload->plan_size) : 0;
    for (size_t i = 0; i < payload->file_count; i++)
        size += archive_get_entry_size(payload->files[i].name, payload->files[i].size);
    return size;
}

static void write_archive(uint8_t *out, const struct payload *payload)
{
    if (payload->plan)
        out = archive_write_entry(out, PLAN_FILE_NAME, payload->plan, payload->plan_size);
    for (size_t i = 0; i < payload->file_count; i++)
        out = archive_write_entry(out, payload->files[i].name, payload->files[i].bytes, payload->files[i].size);
}

/* The sum of 16-bit words with end-around carry, plus the length. The checksum's own field must be zero. */
static uint32_t compute_pe_checksum(const struct file_contents *file)
{
    uint64_t sum = 0;
    for (size_t offset = 0; offset < file->size; offset += 2)
        sum += (uint64_t)file->bytes[offset + 1] << 8 | file->bytes[offset];
    while (sum > UINT16_MAX)
        sum = (sum & UINT16_MAX) + (sum >> 16);
    return (uint32_t)(sum + file->size);
}

bool embed_payload(const struct file_contents *efi, const struct payload *payload, struct file_contents *out,
                   struct error *error)
{
    if (!can_add_section(efi, error))
        return false;
    size_t start = align_up(efi->size, FILE_ALIGNMENT);
    size_t size = MAX(compute_archive_size(payload), 1); /* Loaders handle empty sections inconsistently. */
    size_t padded_size = align_up(size, FILE_ALIGNMENT);
    *out = (struct file_contents){ .bytes = xzalloc(start + padded_size + 1), .size = start + padded_size };
    struct pe_image image;
    (void)!pe_parse_headers(&image, memcpy(out->bytes, efi->bytes, efi->size), out->size); /* Validated above. */
    write_archive(out->bytes + start, payload);

    struct pe_header *header = image.header;
    uint32_t address = (uint32_t)align_up(header->size_of_image, SECTION_ALIGNMENT);
    image.sections[header->number_of_sections++] = (struct pe_section){
        .name = ARCHIVE_SECTION,
        .virtual_size = (uint32_t)size,
        .virtual_address = address,
        .size_of_raw_data = (uint32_t)padded_size,
        .pointer_to_raw_data = (uint32_t)start,
        .characteristics = PE_SCN_CNT_INITIALIZED_DATA | PE_SCN_MEM_READ,
    };
    header->size_of_image = address + (uint32_t)align_up(size, SECTION_ALIGNMENT);
    header->size_of_initialized_data += (uint32_t)padded_size;
    header->check_sum = 0;
    header->check_sum = compute_pe_checksum(out);
    return true;
}
