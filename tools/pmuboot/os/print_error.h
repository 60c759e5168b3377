#pragma once

#include <stdlib.h>

#include "lib/math/base.h"
#include "tools/pmuboot/os/exit_status.h"

/* Writes "pmuboot: ", the message and a newline to standard error, in one write and without allocating.
 * The symbol has another name, because the unit tests link cmocka, which exports a print_error. */
PRINTF_LIKE(1) void print_error(const char *format, ...) __asm__("pmuboot_print_error");

#define exit_with_error(...) (print_error(__VA_ARGS__), exit(STATUS_USAGE))
