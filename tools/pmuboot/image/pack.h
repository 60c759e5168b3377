/* Converts commands into a payload: compiles their sources and packs their input files. */
#pragma once

#include "bench/platform/platform.h"
#include "tools/pmuboot/image/payload.h"
#include "tools/pmuboot/image/plan_lines.h"

extern const struct command_option plan_option;

/* Adds one command from the command line, without its linux_only options. */
[[nodiscard]] bool pack_command(struct payload *payload, const struct invocation *invocation, struct error *error);

/* Adds a plan, resolving paths against its directory. An invalid line goes to `plan_errors` and is left empty, which
 * preserves line numbers. Fails if the plan is unreadable, if it has no commands and is not /dev/null, or if
 * `output_path` (optional) is an input file. */
[[nodiscard]] bool pack_plan(struct payload *payload, const char *path, const char *output_path,
                             struct plan_error_list *plan_errors, struct error *error);

/* Appends --NAME=VALUE, or --NAME if `value` is nullptr. */
void append_option_argument(struct string_vector *argv, const struct command_option *option, const char *value);

/* Reads pmuboot.efi and embeds `payload`, unless it is nullptr. On success the caller frees efi->bytes. */
[[nodiscard]] bool pack_efi_application(const struct payload *payload, struct file_contents *efi, struct error *error);
