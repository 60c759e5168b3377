#include "lib/formats/pe.h"

#include <string.h>

bool pe_parse_headers(struct pe_image *image, void *bytes, size_t size)
{
    enum { HEADER_POINTER = 0x3c, PE32_PLUS = 0x20b };
    uint32_t start;
    if (size < HEADER_POINTER + sizeof start || memcmp(bytes, "MZ", 2) != 0)
        return false;
    memcpy(&start, (uint8_t *)bytes + HEADER_POINTER, sizeof start);
    if (start + sizeof(struct pe_header) > size)
        return false;
    struct pe_header *header = (void *)((uint8_t *)bytes + start);
    size_t sections = start + offsetof(struct pe_header, magic) + header->size_of_optional_header;
    if (memcmp(header->signature, "PE\0", sizeof header->signature) != 0 || header->magic != PE32_PLUS ||
        sections < start + sizeof *header || header->size_of_headers > size ||
        sections + header->number_of_sections * sizeof(struct pe_section) > header->size_of_headers)
        return false;
    *image = (struct pe_image){ .header = header, .sections = (void *)((uint8_t *)bytes + sections) };
    return true;
}

struct pe_section *pe_find_section(const struct pe_image *image, const char *name)
{
    for (size_t i = 0; i < image->header->number_of_sections; i++)
        if (strncmp(image->sections[i].name, name, sizeof image->sections[i].name) == 0)
            return &image->sections[i];
    return nullptr;
}
