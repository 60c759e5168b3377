/* The `completion` command: a script for bash, made from the tables of commands and options. */
#include <stdio.h>

#include "bench/cli/help.h"
#include "tools/pmuboot/os/exit_status.h"

static void print_command_completion(const struct command *command)
{
    printf("    %s)\n        options='--help", command->name);
    for (const struct command_option *option = nullptr; (option = help_get_next_option(command, option));)
        printf(" --%s", option->name);
    printf("'\n        case $previous in\n");
    for (const struct command_option *option = nullptr; (option = help_get_next_option(command, option));) {
        if (option->kind == OPTION_CHOICE)
            printf("        --%s) choices='%s' ;;\n", option->name, option->value_syntax);
        else if (option->kind != OPTION_FLAG)
            printf("        --%s) return ;;\n", option->name);
    }
    printf("        esac\n        ;;\n");
}

static int run_completion(const struct invocation *)
{
    printf("# Completion for pmuboot. Where it offers nothing, bash offers file names.\n"
           "_pmuboot() {\n"
           "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
           "    local commands='");
    for (const struct command *command = nullptr; (command = help_get_next_command(command));)
        printf("%s ", command->name);
    printf("' command='' options='' choices='' word\n"
           "    COMPREPLY=()\n"
           "    # bash makes a word of the = in --name=value.\n"
           "    [[ $current == = ]] && current=\n"
           "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
           "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
           "        [[ -z $command && \" $commands\" == *\" $word \"* ]] && command=$word\n"
           "    done\n"
           "    case ${command:-plan} in\n");
    for (const struct command *command = nullptr; (command = help_get_next_command(command));)
        print_command_completion(command);
    printf("    esac\n"
           "    if [[ -z $choices && $current == -* ]]; then\n"
           "        choices=$options\n"
           "    elif [[ -z $choices && (-z $command || $command == help) ]]; then\n"
           "        choices=$commands\n"
           "    fi\n"
           "    mapfile -t COMPREPLY < <(compgen -W \"${choices//|/ }\" -- \"$current\")\n"
           "}\n"
           "complete -o default -F _pmuboot pmuboot\n");
    return STATUS_OK;
}

COMMAND(completion_command, .name = "completion", .summary = "Print the completion script for bash",
        .example = "completion > ~/.local/share/bash-completion/completions/pmuboot", .run_on_linux = run_completion);
