#include "lib/formats/archive.h"

#include <string.h>

#include "lib/text/string_utils.h"

struct archive_entry_header {
    uint32_t name_size; /* With its terminator. */
    uint32_t file_size;
};

size_t archive_get_entry_size(const char *name, size_t size)
{
    return sizeof(struct archive_entry_header) + strlen(name) + 1 + size;
}

uint8_t *archive_write_entry(uint8_t *out, const char *name, const void *bytes, size_t size)
{
    struct archive_entry_header header = { .name_size = (uint32_t)strlen(name) + 1, .file_size = (uint32_t)size };
    memcpy(out, &header, sizeof header);
    memcpy(out + sizeof header, name, header.name_size);
    if (size)
        memcpy(out + sizeof header + header.name_size, bytes, size);
    return out + archive_get_entry_size(name, size);
}

const uint8_t *archive_find_entry(struct archive archive, const char *name, size_t *size)
{
    struct archive_entry_header header;
    for (size_t offset = 0; archive.size - offset >= sizeof header;
         offset += (size_t)header.name_size + header.file_size) {
        memcpy(&header, archive.bytes + offset, sizeof header);
        offset += sizeof header;
        const char *entry = (const char *)archive.bytes + offset;
        if (!header.name_size || (size_t)header.name_size + header.file_size > archive.size - offset ||
            entry[header.name_size - 1])
            break;
        if (string_equals_nocase(entry, name)) {
            *size = header.file_size;
            return archive.bytes + offset + header.name_size;
        }
    }
    return nullptr;
}
