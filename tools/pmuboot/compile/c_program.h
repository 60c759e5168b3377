/* Compiles the user's C source with the user's compiler. */
#pragma once

#include "tools/pmuboot/compile/build_context.h"

enum { C_REGIONS_MAX = 32 };

struct c_source {
    const char *path;
    const char *compiler, *flags; /* Tokenized like a plan line; nullptr for the default. */
    const char *arguments;        /* For main, or nullptr. */
};

/* Creates one build for the whole kernel and one for each named region. */
[[nodiscard]] bool build_c_program(struct build_context *context, const struct c_source *source,
                                   struct kernel_build builds[1 + C_REGIONS_MAX], size_t *count, struct error *error);
