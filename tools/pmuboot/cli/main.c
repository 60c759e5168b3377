/* The Linux command. */
#include <stdio.h>
#include <string.h>

#include "bench/cli/command.h"
#include "lib/log/version.h"
#include "lib/text/string_utils.h"
#include "tools/pmuboot/cli/launch.h"
#include "tools/pmuboot/cli/nanobench_command.h"
#include "tools/pmuboot/cli/usage.h"
#include "tools/pmuboot/os/print_error.h"

static int dispatch_command(char *const *argv, size_t argc)
{
    struct invocation invocation;
    struct error error;
    if (!invocation_parse(&invocation, argv, argc, &error))
        exit_with_error("%s", error.message);
    const struct command *command = invocation.command;
    int status;
    if (command == command_find("help"))
        status = print_usage(invocation.operand_count ? invocation.operands[0] : nullptr);
    else
        status = command->run_on_linux ? command->run_on_linux(&invocation) : launch_command(&invocation);
    invocation_free(&invocation);
    return status;
}

static bool has_argument(char *const *argv, size_t argc, const char *expected)
{
    for (size_t i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], expected) == 0)
            return true;
    return false;
}

/* The options that may come before the command's name, such as --on, all take a value. Returns 0 if there is none. */
static size_t find_command_index(char *const *argv, size_t argc)
{
    for (size_t i = 1; i < argc; i++) {
        if (argv[i][0] != '-')
            return i;
        i += !strchr(argv[i], '=') && string_find_token("--help -h", argv[i]) < 0;
    }
    return 0;
}

static int run_command_line(char **argv, size_t argc)
{
    if (argc == 1)
        exit_with_error("no command: 'pmuboot --help' lists them, with examples");
    size_t command_index = find_command_index(argv, argc);
    if (command_index && string_equals_nocase(argv[command_index], "nanobench") &&
        !has_argument(argv, argc, "--help")) { /* Its flags use nanoBench's syntax. */
        memmove(&argv[command_index], &argv[command_index + 1], (argc - command_index - 1) * sizeof *argv);
        return nanobench_run_command(argv + 1, argc - 2);
    }
    if (has_argument(argv, argc, "--version")) {
        puts("pmuboot " PMUBOOT_VERSION);
        return STATUS_OK;
    }
    if (has_argument(argv, argc, "--help") || has_argument(argv, argc, "-h"))
        return print_usage(command_index ? argv[command_index] : nullptr);
    argv[0] = command_index ? argv[command_index] : "plan";
    if (command_index)
        memmove(&argv[command_index], &argv[command_index + 1], (--argc - command_index) * sizeof *argv);
    return dispatch_command(argv, argc);
}

int main(int argc, char **argv)
{
    int status = run_command_line(argv, (size_t)argc);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    print_error("could not write all of the output");
    return STATUS_INCOMPLETE;
}
