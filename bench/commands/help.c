#include "bench/cli/help.h"
#include "bench/platform/platform.h"

static bool execute_help(struct session *, const struct invocation *invocation, struct error *error)
{
    static const struct help_style prompt_style = { .program = "", .print = platform_print_string };
    return help_print(&prompt_style, invocation->operand_count ? invocation->operands[0] : nullptr, error);
}

COMMAND(help_command, .name = "help", .operands = "[COMMAND]", .operand_count_max = 1,
        .summary = "List the commands, or explain one", .example = "help\nhelp run", .run = execute_help);
