/* The volume that the image was loaded from. No other is ever opened. */
#pragma once

#include "bench/platform/platform.h"
#include "boot/uefi/firmware.h"

/* A network boot has no volume, which is not an error. */
void open_boot_volume(EFI_HANDLE device);
void close_boot_volume(void);

/* `name` is relative to the root, with either slash as separator. Returns EFI_NO_MAPPING if there is no volume. */
EFI_STATUS volume_open_file(const char *name, UINT64 mode, EFI_FILE **file);

/* Returns the status of opening `name` for reading. */
EFI_STATUS volume_probe_file(const char *name);
bool volume_has_file(const char *name);

/* True if the volume has no file at the path of `loaded`, or a different one. False if that cannot be determined. */
bool volume_lacks_image(const EFI_LOADED_IMAGE *loaded);

[[nodiscard]] bool volume_read_file(const char *name, size_t limit, struct file_contents *file, struct error *error);

/* An EFI_FILE_INFO with space for the longest FAT file name. */
union volume_entry {
    EFI_FILE_INFO info;
    uint8_t storage[sizeof(EFI_FILE_INFO) + 260 * sizeof(CHAR16)];
};
