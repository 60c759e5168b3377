#include "boot/storage/files.h"

#include <stdlib.h>
#include <string.h>

#include "boot/storage/volume.h"
#include "lib/formats/archive.h"
#include "lib/formats/pe.h"

static struct archive embedded;
static bool volume_allowed;

void load_embedded_archive(const EFI_LOADED_IMAGE *loaded)
{
    struct pe_image image;
    const struct pe_section *section = pe_parse_headers(&image, loaded->ImageBase, loaded->ImageSize)
                                           ? pe_find_section(&image, ARCHIVE_SECTION)
                                           : nullptr;
    if (section && (uint64_t)section->virtual_address + section->virtual_size <= loaded->ImageSize)
        embedded = (struct archive){ (uint8_t *)loaded->ImageBase + section->virtual_address, section->virtual_size };
}

bool has_embedded_files(void)
{
    return embedded.bytes != nullptr;
}

const uint8_t *find_embedded_file(const char *name, size_t *size)
{
    return archive_find_entry(embedded, name, size);
}

void set_volume_access(bool allowed)
{
    volume_allowed = allowed;
}

bool platform_read_file(const char *name, size_t limit, struct file_contents *file, struct error *error)
{
    size_t size;
    const uint8_t *bytes = find_embedded_file(name, &size);
    if (!bytes && volume_allowed)
        return volume_read_file(name, limit, file, error);
    if (!bytes)
        return error_set(error, "cannot read '%.200s': an embedded plan reads only the files embedded with it", name);
    if (size > limit)
        return error_set(error, "cannot read '%.200s': it has %zu bytes; the limit is %zu", name, size, limit);
    *file = (struct file_contents){ .bytes = malloc(size + 1), .size = size };
    if (!file->bytes)
        return error_set(error, "cannot read '%.200s': out of memory", name);
    memcpy(file->bytes, bytes, size);
    file->bytes[size] = '\0';
    return true;
}
