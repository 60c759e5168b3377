/* The files of a boot medium in a temporary directory, and the file systems that mtools and xorriso make of them. */
#pragma once

#include "bench/platform/platform.h"
#include "tools/pmuboot/image/payload.h"

struct boot_tree {
    const char *directory;
    const struct payload *payload;
    size_t application_size;
    uint32_t content_id; /* Differs between contents, so that an OS can distinguish the media. */
};

/* With this size, FAT16 can hold the largest payload. */
enum { FAT_CLUSTER_SIZE_MAX = 8 * KIB };

/* In bytes. */
struct fat_geometry {
    size_t offset, size, sector_size;
    bool is_fat32; /* Otherwise FAT12 or FAT16, by the size. */
};

[[nodiscard]] bool create_boot_tree(struct boot_tree *tree, const struct file_contents *efi,
                                    const struct payload *payload, struct error *error);

/* Formats a zeroed range of the file `path` and copies the tree into it. */
[[nodiscard]] bool write_fat_volume(const struct boot_tree *tree, const char *path, struct fat_geometry geometry,
                                    struct error *error);

/* Writes a bootable CD image to the empty file `path`. Its first 32 KiB stay zero, for a partition table. */
[[nodiscard]] bool write_iso_volume(const struct boot_tree *tree, const char *path, struct error *error);
