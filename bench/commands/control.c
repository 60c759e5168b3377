#include "bench/cli/control_options.h"

static bool validate_control(const struct invocation *invocation, struct error *error)
{
    return option_find_given(invocation, "turbo pstate prefetch msr")
               ? control_validate_options(invocation, error)
               : error_set(error, "control needs --turbo, --pstate, --prefetch or --msr");
}

static bool execute_control(struct session *session, const struct invocation *invocation, struct error *error)
{
    struct cpu_list list;
    const char *cpus = option_get_string(invocation, &cpu_option);
    bool ok = control_apply_options(session, invocation, cpus ? cpus : "all", &list, error);
    cpu_list_free(&list);
    return ok;
}

COMMAND(control_command, .name = "control", .summary = "Set turbo, the P-state or prefetchers for the rest of the plan",
        .example = "control --turbo off --prefetch off", .validate = validate_control, .run = execute_control);
