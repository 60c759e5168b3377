/* The options that select a command's CPUs and override MSRs on them: --cpu, --turbo, --pstate, --prefetch, --msr. */
#pragma once

#include "bench/cli/command.h"
#include "bench/session/cpu_list.h"
#include "bench/session/msr_overrides.h"

extern const struct command_option cpu_option;

/* `value_string` is nullptr for a read. */
[[nodiscard]] bool parse_msr_setting(const char *address_string, const char *value_string, struct msr_setting *setting,
                                     struct error *error);

[[nodiscard]] bool control_validate_options(const struct invocation *invocation, struct error *error);

/* Opens `list` from `cpus` and applies the overrides. A failure leaves no MSR changed. Always free `list`. */
[[nodiscard]] bool control_apply_options(struct session *session, const struct invocation *invocation, const char *cpus,
                                         struct cpu_list *list, struct error *error);

typedef bool cpu_list_handler(struct session *session, const struct invocation *invocation, const struct cpu_list *list,
                              struct error *error);

/* Applies the overrides, calls `body` with the CPUs of --cpu, and restores the MSRs. */
[[nodiscard]] bool run_with_controls(struct session *session, const struct invocation *invocation,
                                     cpu_list_handler *body, struct error *error);
