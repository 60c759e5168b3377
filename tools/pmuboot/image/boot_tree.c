#include "tools/pmuboot/image/boot_tree.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/cli/plan.h"
#include "lib/math/crc32.h"
#include "tools/pmuboot/image/bios_stub.h"
#include "tools/pmuboot/os/files.h"
#include "tools/pmuboot/os/process.h"

#define FILE_TIME       "1577836800" /* 2020-01-01 */
#define BIOS_IMAGE_PATH "EFI/BOOT/BIOS.BIN"
#define UEFI_IMAGE_PATH "EFI/BOOT/CDBOOT.IMG"

/* Frees `argv`. The tool's output is printed only on failure, because xorriso always prints a banner. */
static bool run_tool(const char *package, struct string_vector *argv, struct error *error)
{
    /* For reproducibility, every file has the same date and the user's mtools settings are ignored. */
    setenv("SOURCE_DATE_EPOCH", FILE_TIME, true);
    setenv("TZ", "UTC0", true);
    setenv("MTOOLSRC", "/dev/null", true);
    struct memory_file output;
    int status = -1;
    if (memory_file_open(&output, "", 0, error)) {
        pid_t pid = process_start((const char *const *)argv->items, output.fd, output.fd, error);
        if (pid >= 0)
            status = process_wait(pid);
        else if (errno == ENOENT)
            error_format_message(error, "%s is missing: install the package %s", argv->items[0], package);
        struct file_contents text;
        if (status > 0 && file_read(output.path, MIB, &text, error)) {
            (void)fputs((const char *)text.bytes, stderr);
            free(text.bytes);
            error_format_message(error, "%s failed with status %d", argv->items[0], status);
        }
        close(output.fd);
    }
    string_vector_free(argv);
    return status == 0;
}

/* Creates a directory if `bytes` is nullptr. */
static bool add_tree_entry(const struct boot_tree *tree, const char *name, const void *bytes, size_t size,
                           struct error *error)
{
    char *path = resolve_path(tree->directory, name);
    bool added = bytes ? file_write(path, bytes, size, error)
                       : mkdir(path, S_IRWXU) == 0 || error_set(error, "cannot create '%s': %s", path, strerror(errno));
    free(path);
    return added;
}

bool create_boot_tree(struct boot_tree *tree, const struct file_contents *efi, const struct payload *payload,
                      struct error *error)
{
    *tree = (struct boot_tree){
        .directory = create_temp_directory(error),
        .payload = payload,
        .application_size = efi->size,
        .content_id = compute_crc32(efi->bytes, efi->size) + compute_crc32(payload->plan, payload->plan_size),
    };
    for (size_t i = 0; i < payload->file_count; i++)
        tree->content_id += compute_crc32(payload->files[i].bytes, payload->files[i].size);
    return tree->directory && add_tree_entry(tree, "EFI", nullptr, 0, error) &&
           add_tree_entry(tree, "EFI/BOOT", nullptr, 0, error) &&
           add_tree_entry(tree, "EFI/BOOT/BOOTX64.EFI", efi->bytes, efi->size, error) &&
           payload_write_files(payload, tree->directory, error);
}

static bool format_fat_volume(const char *volume, struct fat_geometry geometry, uint32_t serial, struct error *error)
{
    enum { ROOT_DIRECTORY_SIZE = 512 * KIB }; /* Fixed in FAT12 and FAT16. A log takes 96 bytes. */
    struct string_vector argv = {};
    string_vector_append_all(
        &argv, (const char *[]){ "mformat", "-i", volume, "-h", "64", "-s", "32", "-v", "PMUBOOT", nullptr });
    string_vector_append(&argv, "-M%zu", geometry.sector_size);
    string_vector_append(&argv, "-T%zu", geometry.size / geometry.sector_size);
    string_vector_append(&argv, "-H%zu", geometry.offset / geometry.sector_size);
    string_vector_append(&argv, "-N%08x", serial);
    string_vector_append(&argv, "-c%zu", geometry.is_fat32 ? 1 : FAT_CLUSTER_SIZE_MAX / geometry.sector_size);
    if (geometry.is_fat32)
        string_vector_append(&argv, "-F");
    else
        string_vector_append(&argv, "-r%zu", ROOT_DIRECTORY_SIZE / geometry.sector_size);
    string_vector_append(&argv, "::");
    return run_tool("mtools", &argv, error);
}

/* Lists the files in payload order, because directory order differs between file systems. */
static bool copy_boot_tree(const struct boot_tree *tree, const char *volume, struct error *error)
{
    struct string_vector argv = {};
    string_vector_append_all(&argv, (const char *[]){ "mcopy", "-s", "-i", volume, nullptr });
    string_vector_append(&argv, "%s/EFI", tree->directory);
    if (tree->payload->plan)
        string_vector_append(&argv, "%s/" PLAN_FILE_NAME, tree->directory);
    for (size_t i = 0; i < tree->payload->file_count; i++)
        string_vector_append(&argv, "%s/%s", tree->directory, tree->payload->files[i].name);
    string_vector_append(&argv, "::/");
    return run_tool("mtools", &argv, error);
}

bool write_fat_volume(const struct boot_tree *tree, const char *path, struct fat_geometry geometry, struct error *error)
{
    char *volume = string_printf("%s@@%zu", path, geometry.offset);
    bool written =
        truncate(path, (off_t)(geometry.offset + geometry.size)) == 0
            ? format_fat_volume(volume, geometry, tree->content_id, error) && copy_boot_tree(tree, volume, error)
            : error_set(error, "cannot allocate a volume of %zu bytes: %s", geometry.size, strerror(errno));
    free(volume);
    return written;
}

/* The BIOS entry is first, because a BIOS reads only the catalog's default entry. */
static bool run_xorriso(const struct boot_tree *tree, const char *path, const char *bios_image, const char *uefi_image,
                        struct error *error)
{
    struct string_vector argv = {};
    string_vector_append_all(&argv, (const char *[]){ "xorriso", "-no_rc", "-outdev", path, "-as", "mkisofs", "-V",
                                                      "PMUBOOT_CD", "-r", "-J", "-joliet-long", "--set_all_file_dates",
                                                      ("=" FILE_TIME), "-graft-points", nullptr });
    string_vector_append_all(&argv, (const char *[]){ "-c", "EFI/BOOT/BOOT.CAT", "-b", BIOS_IMAGE_PATH, "-no-emul-boot",
                                                      "-boot-load-size", "4", "-eltorito-alt-boot", "-e",
                                                      UEFI_IMAGE_PATH, "-no-emul-boot", nullptr });
    string_vector_append(&argv, "/=%s", tree->directory);
    string_vector_append(&argv, BIOS_IMAGE_PATH "=%s", bios_image);
    string_vector_append(&argv, UEFI_IMAGE_PATH "=%s", uefi_image);
    return run_tool("xorriso", &argv, error);
}

/* UEFI boots a CD from a FAT image. It has no space for logs: El Torito can state a size only below 32 MiB. */
bool write_iso_volume(const struct boot_tree *tree, const char *path, struct error *error)
{
    enum { CD_SECTOR_SIZE = 2048 };
    const struct payload *payload = tree->payload;
    size_t content_size = tree->application_size + payload->plan_size + payload->total_file_size +
                          payload->file_count * FAT_CLUSTER_SIZE_MAX;
    struct fat_geometry geometry = { .size = align_up(content_size + content_size / 64 + MIB, MIB),
                                     .sector_size = 512 };
    uint8_t bios_sector[CD_SECTOR_SIZE] = {};
    memcpy(bios_sector, bios_stub, sizeof bios_stub);
    const char *directory = create_temp_directory(error);
    if (!directory)
        return false;
    char *bios_image = resolve_path(directory, "bios"), *uefi_image = resolve_path(directory, "uefi");
    bool written = file_write(bios_image, bios_sector, sizeof bios_sector, error) &&
                   file_write(uefi_image, "", 0, error) && write_fat_volume(tree, uefi_image, geometry, error) &&
                   run_xorriso(tree, path, bios_image, uefi_image, error);
    free(bios_image);
    free(uefi_image);
    return written;
}
