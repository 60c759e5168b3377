/* Assembles the user's source with NASM. */
#pragma once

#include "tools/pmuboot/compile/nasm_source.h"

/* Code without data becomes an unrollable body, with setup code from .init and .init_once. Code with data becomes a
 * linked program. */
[[nodiscard]] bool nasm_build_kernel(struct build_context *context, const struct nasm_input *assembly,
                                     struct kernel_build *build, struct error *error);
