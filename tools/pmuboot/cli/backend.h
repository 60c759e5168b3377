/* Backend selection and guest configuration from the command-line options. */
#pragma once

#include "bench/cli/command.h"
#include "tools/pmuboot/backends/qemu/qemu.h"
#include "tools/pmuboot/image/payload.h"

/* In the order of the choices of --on. */
enum backend { BACKEND_AUTO, BACKEND_KVM, BACKEND_SIM, BACKEND_TCG, BACKEND_HOST };

enum backend backend_get_selected(const struct invocation *options);

/* Rejects options that the selected backend does not support, and an unreadable --cpuid file. */
[[nodiscard]] bool backend_validate_options(const struct invocation *options, struct error *error);

/* Boots `payload` on kvm, sim or tcg with qemu_boot_guest. */
enum guest_exit_reason backend_boot_guest(enum backend backend, const struct invocation *options,
                                          const struct payload *payload, guest_serial_reader *reader, void *context,
                                          struct error *error);
