/* Named files in a section of the .efi, which is how a plan is embedded. Each file is a header, a terminated name and
 * the bytes, with no padding. */
#pragma once

#include "lib/math/base.h"

#define ARCHIVE_SECTION ".plan"

struct archive {
    const uint8_t *bytes; /* nullptr if nothing is embedded. */
    size_t size;
};

/* The size of a file's entry. `size` must be below 4 GiB. */
size_t archive_get_entry_size(const char *name, size_t size);

/* Writes an entry, and returns the address of the next one. */
uint8_t *archive_write_entry(uint8_t *out, const char *name, const void *bytes, size_t size);

/* The bytes of a file, or nullptr. Letter case is ignored, as on FAT. */
const uint8_t *archive_find_entry(struct archive archive, const char *name, size_t *size);
