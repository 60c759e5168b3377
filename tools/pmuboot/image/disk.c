#include "tools/pmuboot/image/disk.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/pmuboot/image/boot_tree.h"
#include "tools/pmuboot/image/gpt.h"
#include "tools/pmuboot/os/files.h"

/* Firmware rejects FAT32 with fewer than 65,525 clusters (33 MiB). The remaining space is for logs. */
#define VOLUME_SIZE_MIN (64 * MIB)

static bool write_partitioned_disk(const char *path, int fd, const struct disk_layout *layout, uint32_t disk_id,
                                   struct error *error)
{
    uint8_t *bytes = ftruncate(fd, (off_t)layout->disk_size) == 0
                         ? mmap(nullptr, layout->disk_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                         : MAP_FAILED;
    if (bytes == MAP_FAILED)
        return error_set(error, "cannot allocate the disk image in memory: %s", strerror(errno));
    gpt_write_tables(bytes, layout, disk_id);
    bool written = file_write(path, bytes, layout->disk_size, error);
    munmap(bytes, layout->disk_size);
    return written;
}

bool disk_write_image(const char *path, struct disk_format format, const struct file_contents *efi,
                      const struct payload *payload, struct error *error)
{
    struct boot_tree tree;
    struct memory_file disk;
    if (!create_boot_tree(&tree, efi, payload, error) || !memory_file_open(&disk, "", 0, error))
        return false;
    bool written = !format.is_iso || write_iso_volume(&tree, disk.path, error);
    size_t iso_size = (size_t)lseek(disk.fd, 0, SEEK_END);
    size_t payload_size = payload->total_file_size + payload->file_count * FAT_CLUSTER_SIZE_MAX;
    struct fat_geometry volume = {
        .offset = MAX(align_up(iso_size, MIB), GPT_RESERVED_SIZE),
        .size = VOLUME_SIZE_MIN + payload_size / MIB * MIB,
        .sector_size = format.sector_size,
        .is_fat32 = format.sector_size == DISK_SECTOR_SIZE_DEFAULT, /* Larger sectors give too few clusters. */
    };
    struct disk_layout layout = { format.sector_size, volume.offset, volume.offset + volume.size + GPT_RESERVED_SIZE };
    written = written && write_fat_volume(&tree, disk.path, volume, error) &&
              write_partitioned_disk(path, disk.fd, &layout, tree.content_id, error);
    close(disk.fd);
    return written;
}
