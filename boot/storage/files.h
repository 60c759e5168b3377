/* The files that commands read: those embedded in the image, and those on the boot volume. */
#pragma once

#include "boot/uefi/firmware.h"

void load_embedded_archive(const EFI_LOADED_IMAGE *loaded);

bool has_embedded_files(void);

/* Returns the contents of the embedded file `name`, or nullptr. */
const uint8_t *find_embedded_file(const char *name, size_t *size);

/* The signature covers only the embedded files, so volume access is disabled while the embedded plan runs. */
void set_volume_access(bool allowed);
