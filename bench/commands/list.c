#include "bench/cli/command.h"
#include "bench/results/event_records.h"
#include "bench/studies/suite.h"
#include "lib/text/string_utils.h"

static bool validate_list(const struct invocation *invocation, struct error *error)
{
    if (string_equals_nocase(invocation->operands[0], "kernels"))
        return invocation->operand_count < 2 || suite_validate_pattern(invocation->operands[1], error);
    return string_equals_nocase(invocation->operands[0], "events") ||
           error_set(error, "list takes 'kernels' or 'events', not '%.80s'", invocation->operands[0]);
}

static bool execute_list(struct session *session, const struct invocation *invocation, struct error *error)
{
    const char *pattern = invocation->operand_count > 1 ? invocation->operands[1] : nullptr;
    if (string_equals_nocase(invocation->operands[0], "events"))
        return list_events(session, pattern, error);
    suite_list_matches(session, pattern ? pattern : "all");
    return true;
}

COMMAND(list_command, .name = "list", .operands = "kernels|events [PATTERN]", .operand_count_min = 1,
        .operand_count_max = 2, .summary = "Show the built-in kernels, or the events that this CPU can count",
        .example = "list kernels\nlist events 'mem_load*'", .validate = validate_list, .run = execute_list);
