/* Compiles the sources of a plan's lines in parallel, before packing. */
#pragma once

#include "bench/platform/platform.h"

struct plan_build {
    unsigned line_number;
    char *command;
    struct file_contents kernel; /* Its bytes are nullptr after a failure. */
    char *error_message;
};

struct plan_build_list {
    struct plan_build *items; /* One for each line that needs a compiler, in the plan's order. */
    size_t count;
};

[[nodiscard]] bool plan_builds_compile(struct plan_build_list *builds, const struct file_contents *plan,
                                       const char *directory, struct error *error);

/* nullptr if the line needs no compiler. */
const struct plan_build *plan_builds_find(const struct plan_build_list *builds, unsigned line);
void plan_builds_free(struct plan_build_list *builds);
