/* Turns the source code that a command names into a kernel file that the image can run. */
#pragma once

#include "bench/cli/command.h"
#include "bench/platform/platform.h"

/* Whether the command has --asm, --asm-init, --asm-init-once, --cc, --cflags, or a --file that is source code. */
bool is_compilation_required(const struct invocation *invocation);

/* Builds the kernel file, resolving relative paths against `directory`. The caller passes it to the image as the only
 * --file of the command, and drops the linux_only options. Tool diagnostics go to standard error. Thread-safe. */
[[nodiscard]] bool compile_kernel(const struct invocation *invocation, const char *directory,
                                  struct file_contents *kernel_file, struct error *error);
