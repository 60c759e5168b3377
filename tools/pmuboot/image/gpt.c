#include "tools/pmuboot/image/gpt.h"

#include <string.h>
#include <uchar.h>

#include "lib/math/crc32.h"
#include "tools/pmuboot/image/bios_stub.h"

enum { GPT_ENTRY_COUNT = 128 };

struct gpt_guid {
    uint32_t time_low;
    uint16_t time_middle, time_high_and_version;
    uint8_t clock_seq_and_node[8];
};

struct [[gnu::packed]] gpt_protective_mbr {
    uint8_t boot_code[BIOS_STUB_SIZE], disk_signature[6];
    uint8_t boot_indicator, starting_chs[3], os_type, ending_chs[3];
    uint32_t starting_lba, size_in_lba;
    uint8_t other_partitions[48];
    uint16_t signature;
};

struct [[gnu::packed]] gpt_header {
    char signature[8];
    uint32_t revision, header_size, header_crc32, reserved;
    uint64_t my_lba, alternate_lba, first_usable_lba, last_usable_lba;
    struct gpt_guid disk_guid;
    uint64_t partition_entry_lba;
    uint32_t number_of_partition_entries, size_of_partition_entry, partition_entry_array_crc32;
};

struct gpt_partition_entry {
    struct gpt_guid partition_type_guid, unique_partition_guid;
    uint64_t starting_lba, ending_lba, attributes;
    char16_t partition_name[36];
};

/* Firmware boots from any FAT volume, but Windows and macOS hide one that is typed as an EFI system partition. */
static const struct gpt_guid basic_data_guid = {
    0xebd0a0a2, 0xb9e5, 0x4433, { 0x87, 0xc0, 0x68, 0xb6, 0xb7, 0x26, 0x99, 0xc7 }
};

/* A version 8 UUID, whose bits are vendor-defined. */
static struct gpt_guid make_guid(uint32_t disk_id, uint16_t number)
{
    return (struct gpt_guid){ disk_id, number, 0x8000, { 0x80, 'p', 'm', 'u', 'b', 'o', 'o', 't' } };
}

void gpt_write_tables(uint8_t *disk, const struct disk_layout *layout, uint32_t disk_id)
{
    uint64_t sector_size = layout->sector_size, last_lba = layout->disk_size / sector_size - 1;
    uint64_t table_sectors = GPT_ENTRY_COUNT * sizeof(struct gpt_partition_entry) / sector_size;
    const struct gpt_protective_mbr mbr = { .starting_chs = { 0, 2, 0 },
                                            .os_type = 0xee,
                                            .ending_chs = { 0xff, 0xff, 0xff },
                                            .starting_lba = 1,
                                            .size_in_lba = (uint32_t)last_lba,
                                            .signature = 0xaa55 };
    memcpy(disk, &mbr, sizeof mbr);
    memcpy(disk, bios_stub, sizeof bios_stub);

    const struct gpt_partition_entry table[GPT_ENTRY_COUNT] = { {
        .partition_type_guid = basic_data_guid,
        .unique_partition_guid = make_guid(disk_id, 1),
        .starting_lba = layout->partition_offset / sector_size,
        .ending_lba = last_lba - GPT_RESERVED_SIZE / sector_size,
        .partition_name = u"pmuboot",
    } };
    for (int backup = 0; backup <= 1; backup++) {
        struct gpt_header header = { .signature = { 'E', 'F', 'I', ' ', 'P', 'A', 'R', 'T' },
                                     .revision = 0x10000,
                                     .header_size = sizeof header,
                                     .my_lba = backup ? last_lba : 1,
                                     .alternate_lba = backup ? 1 : last_lba,
                                     .first_usable_lba = 2 + table_sectors,
                                     .last_usable_lba = last_lba - table_sectors - 1,
                                     .disk_guid = make_guid(disk_id, 0),
                                     .partition_entry_lba = backup ? last_lba - table_sectors : 2,
                                     .number_of_partition_entries = GPT_ENTRY_COUNT,
                                     .size_of_partition_entry = sizeof table[0],
                                     .partition_entry_array_crc32 = compute_crc32(table, sizeof table) };
        header.header_crc32 = compute_crc32(&header, sizeof header);
        memcpy(disk + header.my_lba * sector_size, &header, sizeof header);
        memcpy(disk + header.partition_entry_lba * sector_size, table, sizeof table);
    }
}
