/* The guest's ROM: the distribution's OVMF, or the file named by PMUBOOT_OVMF. */
#pragma once

#include "tools/pmuboot/os/files.h"

/* The caller sets rom->fd to -1 first, and closes it even after a failure. */
[[nodiscard]] bool firmware_open_rom(struct memory_file *rom, struct error *error);
