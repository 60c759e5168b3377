/* The `manual` command: the manual page, made from the tables of commands and options. */
#include <stdio.h>
#include <string.h>

#include "bench/cli/help.h"
#include "lib/log/version.h"
#include "lib/text/string_utils.h"
#include "tools/pmuboot/cli/usage.h"
#include "tools/pmuboot/os/exit_status.h"

/* Escapes characters that roff would interpret, or replace with glyphs that cannot be pasted into a shell. */
static void print_roff_escaped(const char *string, size_t length)
{
    static const char *const escapes[] = { ['-'] = "\\-",   ['\\'] = "\\e",  ['\''] = "\\(aq", ['`'] = "\\(ga",
                                           ['"'] = "\\(dq", ['^'] = "\\(ha", ['~'] = "\\(ti" };
    for (size_t i = 0; i < length; i++) {
        unsigned char character = (unsigned char)string[i];
        if (character < ARRAY_LENGTH(escapes) && escapes[character])
            printf("%s", escapes[character]);
        else
            putchar(character);
    }
}

static void print_roff_string(const char *prefix, const char *string, const char *suffix)
{
    printf("%s", prefix);
    print_roff_escaped(string, strlen(string));
    printf("%s", suffix);
}

static void print_roff_example(const char *prefix, const char *string)
{
    puts(".EX");
    for (struct line_reader line = create_line_reader(string, strlen(string)); line_reader_read_line(&line);) {
        printf("\\&%s", prefix);
        print_roff_escaped(line.text, line.length);
        putchar('\n');
    }
    puts(".EE");
}

static void print_roff_options(const struct command *command, bool common)
{
    for (const struct command_option *option = nullptr; (option = help_get_next_option(command, option));) {
        if ((command->run && help_option_is_common(option)) != common)
            continue;
        puts(".TP");
        if (option->short_name)
            printf("\\fB\\-%c\\fR, ", option->short_name);
        print_roff_string("\\fB\\-\\-", option->name, "\\fR");
        if (option->kind != OPTION_FLAG)
            print_roff_string(" \\fI", option->value_syntax, "\\fR");
        print_roff_string("\n\\&", option->help, ".\n");
    }
}

static int run_manual(const struct invocation *)
{
    puts(".TH PMUBOOT 1 \"\" \"pmuboot " PMUBOOT_VERSION "\"\n"
         ".nh\n"
         ".ad l\n"
         ".SH NAME\n"
         "pmuboot \\- " USAGE_PURPOSE "\n"
         ".SH SYNOPSIS\n"
         "\\fBpmuboot\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR...]\n"
         ".br\n"
         "\\fBpmuboot \\-\\-plan\\fR \\fIFILE\\fR [\\fIOPTION\\fR...]\n"
         ".SH DESCRIPTION\n"
         "pmuboot is a UEFI application that acquires a core, proves that its performance counters work, and "
         "measures code with interrupts off.\n"
         "This command boots it in QEMU and prints the results, makes disk images of it for real machines, and reads "
         "their logs.\n"
         "A plan is a file of commands, one a line, written as on the command line.\n"
         "Times are in milliseconds.\n"
         ".SH OPTIONS\n"
         "Every command that boots the image takes these.");
    print_roff_options(command_find("plan"), true);
    puts(".SH COMMANDS");
    for (const struct command *command = nullptr; (command = help_get_next_command(command));) {
        print_roff_string(".SS ", command->name, " ");
        print_roff_string("", command->operands ? command->operands : "", "\n");
        print_roff_string("\\&", command->summary, ".\n");
        print_roff_options(command, false);
        puts(".PP");
        print_roff_example("pmuboot ", command->example);
    }
    puts(".SH EXIT STATUS");
    print_roff_example("", USAGE_EXIT_STATUSES);
    puts(".SH ENVIRONMENT\n"
         ".TP\n.B PMUBOOT_QEMU\nThe QEMU to run, in place of qemu\\-system\\-x86_64.\n"
         ".TP\n.B PMUBOOT_OVMF\nThe firmware to boot, in place of the distribution's OVMF_CODE.fd.\n"
         ".TP\n.B TMPDIR\nThe directory for temporary files.\n"
         ".SH EXAMPLES");
    print_roff_example("", USAGE_EXAMPLES);
    return STATUS_OK;
}

COMMAND(manual_command, .name = "manual", .summary = "Print the manual page, in roff", .example = "manual | man -l -",
        .run_on_linux = run_manual);
