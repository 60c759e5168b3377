/* The file of a --cpuid option: the output of `cpuid -r`, or a log with the records of the `cpuid` command. */
#pragma once

#include "tools/pmuboot/os/files.h"

/* Reads the file. A log or a terminal capture sets *is_log, and gives its first complete dump as `cpuid -r` does. */
[[nodiscard]] bool read_cpuid_file(const char *path, size_t limit, struct file_contents *dump, bool *is_log,
                                   struct error *error);
