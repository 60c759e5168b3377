/* QEMU's command line for a guest. */
#pragma once

#include "tools/pmuboot/backends/qemu/qemu.h"

/* Appends to `argv`, which the caller frees even after a failure. */
[[nodiscard]] bool qemu_build_command_line(struct string_vector *argv, const struct qemu_guest_config *guest,
                                           const char *rom_path, const char *efi_path, int clock_socket,
                                           struct error *error);
