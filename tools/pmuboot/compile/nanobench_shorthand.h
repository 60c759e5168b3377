/* nanoBench's additions to assembly: |n is a NOP of n bytes, and n*|x| is n copies of x. */
#pragma once

#include <stdio.h>

#include "lib/text/error.h"

enum { NOP_SIZE_MAX = 15 };

/* Writes `source` to `output` with the shorthand expanded to GNU as directives. */
[[nodiscard]] bool nanobench_expand_shorthand(const char *source, FILE *output, struct error *error);
