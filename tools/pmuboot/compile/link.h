/* Links a program and converts it to the fields of a kernel build. */
#pragma once

#include "tools/pmuboot/compile/elf_object.h"

/* Runs `command`, a compiler and its inputs up to a nullptr, to link a position-independent program without libc.
 * `source_name` is used in errors. Tool diagnostics go to standard error unless `quiet` is set. */
[[nodiscard]] bool link_program(struct build_context *context, const char *source_name, const char *const *command,
                                bool quiet, struct elf_object *program, struct error *error);

/* Sets the image, relocations, symbols and layout of `build`. */
[[nodiscard]] bool link_fill_kernel_build(struct build_context *context, const char *source_name,
                                          const struct elf_object *program, enum program_kind kind,
                                          struct kernel_build *build, struct error *error);

/* Returns the path of an SDK file, or nullptr. */
const char *find_sdk_file(struct build_context *context, const char *name, struct error *error);
