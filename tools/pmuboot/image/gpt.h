/* The GUID partition table of a disk with one partition. UEFI specification, chapter 5. */
#pragma once

#include "lib/math/base.h"

#define GPT_RESERVED_SIZE MIB /* At each end of the disk. */

/* In bytes. The partition ends GPT_RESERVED_SIZE before the end of the disk. */
struct disk_layout {
    size_t sector_size, partition_offset, disk_size;
};

/* Writes the protective MBR and both tables into zeroed sectors. The GUIDs derive from `disk_id`. */
void gpt_write_tables(uint8_t *disk, const struct disk_layout *layout, uint32_t disk_id);
