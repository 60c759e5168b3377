/* The options of `run` that specify the measurement configuration and the user's kernel. */
#pragma once

#include "bench/cli/command.h"
#include "bench/engine/kernel.h"
#include "bench/engine/measurement_config.h"

extern const struct command_option code_option, file_option, ring_option, expect_option, sibling_option, align_option,
    portable_option;

/* Groups of option names, for the lists of options that a kind of target ignores. */
#define COUNTING_OPTIONS "events config msr-config expect portable unroll loop baseline range "
#define SAMPLING_OPTIONS "samples warm-up warm-up-samples align window aggregate cold sibling verbose "

[[nodiscard]] bool run_options_validate(const struct invocation *invocation, struct error *error);

/* Checks the limits on the code in the --file argument. */
[[nodiscard]] bool run_options_validate_file(const struct invocation *invocation, const struct file_contents *file,
                                             struct error *error);

/* Whether the options select a mode with one execution per sample. */
bool run_options_is_single_execution(const struct invocation *invocation);

struct measurement_config run_options_get_config(const struct invocation *invocation);

/* The kernel that the options describe. Its body is that of --code, or none. Free it after a failure too. */
[[nodiscard]] bool run_options_build_kernel(const struct invocation *invocation, struct kernel *kernel,
                                            struct error *error);
void run_options_free_kernel(struct kernel *kernel);
