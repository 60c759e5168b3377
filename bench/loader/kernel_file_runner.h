/* Runs the builds of a kernel file (lib/formats/kernel_file.h). */
#pragma once

#include "bench/results/run.h"

/* `user_kernel` holds the command's options: name (or nullptr), setup code and memory. Its body, from --code, is used
 * if the file has none. Logs results and errors. */
void run_kernel_file(struct run_context *run, const struct file_contents *file, const struct kernel *user_kernel,
                     bool has_ring_option);
