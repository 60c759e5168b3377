/* Linker-assembled tables, so that each entry is declared beside its code. A table holds pointers, so padding cannot
 * affect iteration. boot/uefi/pmuboot.lds lists the tables of the image. */
#pragma once

#define REGISTRY_DECLARE(table, type)                                                                                  \
    [[gnu::visibility("hidden")]] extern const type *const __start_##table[];                                          \
    [[gnu::visibility("hidden")]] extern const type *const __stop_##table[]

#define REGISTRY_ADD(table, type, entry)                                                                               \
    [[gnu::used, gnu::section(#table)]] static const type *const table##_slot_##entry = &(entry)

/* `slot` points at the pointer to each entry in turn. */
#define REGISTRY_FOR_EACH(table, type, slot)                                                                           \
    for (const type *const *slot = __start_##table; (slot) < __stop_##table; (slot)++)
