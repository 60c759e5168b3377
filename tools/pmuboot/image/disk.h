/* A raw image for a USB drive: a GPT and one FAT volume that holds the application and a payload. */
#pragma once

#include "bench/platform/platform.h"
#include "tools/pmuboot/image/payload.h"

enum { DISK_SECTOR_SIZE_DEFAULT = 512 };

struct disk_format {
    size_t sector_size;
    bool is_iso; /* A bootable ISO 9660 file system with the same files precedes the partition. */
};

/* The output is reproducible. */
[[nodiscard]] bool disk_write_image(const char *path, struct disk_format format, const struct file_contents *efi,
                                    const struct payload *payload, struct error *error);
