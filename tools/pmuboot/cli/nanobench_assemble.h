/* Turns the code of a nanoBench command line into a kernel file. */
#pragma once

#include "tools/pmuboot/cli/nanobench_flags.h"
#include "tools/pmuboot/compile/build_context.h"

/* Returns the path of a temporary kernel file, or nullptr. Assembler diagnostics go to standard error. */
const char *nanobench_build_kernel(struct build_context *context, const struct nanobench_flags *flags,
                                   struct error *error);
