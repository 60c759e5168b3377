/* The arguments that a UEFI shell, a boot loader or a boot entry hands to the image. */
#pragma once

#include "lib/math/base.h"

enum load_options_kind {
    LOAD_OPTIONS_NONE,
    LOAD_OPTIONS_TEXT,
    LOAD_OPTIONS_BINARY, /* Private data of the firmware. */
};

/* Converts UCS-2 arguments to a plan: removes the program name, and turns unquoted semicolons into newlines. With
 * `has_program_name`, the first token is always removed. For LOAD_OPTIONS_TEXT, *plan is from malloc. */
enum load_options_kind parse_load_options(const void *bytes, size_t size, bool has_program_name, char **plan);
