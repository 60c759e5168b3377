#include "bench/cli/help.h"

#include <stdio.h>
#include <string.h>

#include "lib/log/display.h"
#include "lib/text/string_utils.h"
#include "lib/text/tokenizer.h"

enum { COMMAND_COLUMN = 13, OPTION_COLUMN = 24, HELP_LINE_SIZE = 256 };

const struct command *help_get_next_command(const struct command *previous)
{
    const struct command *next = nullptr;
    REGISTRY_FOR_EACH (commands, struct command, slot)
        if ((!previous || strcmp((*slot)->name, previous->name) > 0) &&
            (!next || strcmp((*slot)->name, next->name) < 0))
            next = *slot;
    return next;
}

const struct command_option *help_get_next_option(const struct command *command, const struct command_option *previous)
{
    const struct command_option *next = nullptr;
    REGISTRY_FOR_EACH (options, struct command_option, slot)
        if (command_accepts_option(command, *slot) && (!previous || strcmp((*slot)->name, previous->name) > 0) &&
            (!next || strcmp((*slot)->name, next->name) < 0))
            next = *slot;
    return next;
}

bool help_option_is_common(const struct command_option *option)
{
    return string_find_token(option->commands, "*") >= 0;
}

/* Prints `label`, and `string` wrapped at `column`: beside the label, or below it if the label is too long. */
static void print_entry(const struct help_style *style, const char *label, size_t column, const char *string)
{
    char line[HELP_LINE_SIZE];
    if (*label && strlen(label) + 2 > column) {
        (void)snprintf(line, sizeof line, "%.*s\n", DISPLAY_SCREEN_WIDTH, label);
        style->print(line);
        label = "";
    }
    for (size_t width = DISPLAY_SCREEN_WIDTH - column; *string; label = "") {
        size_t length = MIN(strlen(string), width), break_index = length;
        while (break_index && string[break_index] && string[break_index] != ' ')
            break_index--;
        length = break_index ? break_index : length;
        (void)snprintf(line, sizeof line, "%-*s%.*s\n", (int)column, label, (int)length, string);
        style->print(line);
        string += length + (string[length] == ' ');
    }
}

static void print_options(const struct help_style *style, const struct command *command, bool common)
{
    const char *heading = common && command->run ? "\nOptions of every command that boots:\n" : "\nOptions:\n";
    for (const struct command_option *option = nullptr; (option = help_get_next_option(command, option));) {
        if ((command->run && help_option_is_common(option)) != common)
            continue;
        char label[HELP_LINE_SIZE] = "  ";
        if (option->short_name)
            string_append_format(label, sizeof label, "-%c, ", option->short_name);
        string_append_format(label, sizeof label, "--%s", option->name);
        if (option->kind != OPTION_FLAG)
            string_append_format(label, sizeof label, " %s", option->value_syntax);
        if (heading)
            style->print(heading);
        heading = nullptr;
        print_entry(style, label, OPTION_COLUMN, option->help);
    }
}

/* An example may use options that only the Linux command has. */
static bool is_example_supported(const char *example, size_t length)
{
    struct token_list tokens;
    struct invocation invocation;
    struct error error;
    if (!tokenize_line(&tokens, example, length, &error))
        return false;
    bool parsed = tokens.count && invocation_parse(&invocation, tokens.items, tokens.count, &error);
    if (parsed)
        invocation_free(&invocation);
    free_token_list(&tokens);
    return parsed;
}

static void print_command(const struct help_style *style, const struct command *command)
{
    char line[HELP_LINE_SIZE];
    (void)snprintf(line, sizeof line, "Usage: %s%s%s%s%s\n", style->program, command->name,
                   command->operands ? " " : "", command->operands ? command->operands : "",
                   help_get_next_option(command, nullptr) ? " [OPTION...]" : "");
    style->print(line);
    print_entry(style, "", 0, command->summary);
    print_options(style, command, false);
    print_options(style, command, true);
    style->print("\nExamples:\n");
    for (struct line_reader example = create_line_reader(command->example, strlen(command->example));
         line_reader_read_line(&example);) {
        (void)snprintf(line, sizeof line, "  %s%.*s\n", style->program, (int)example.length, example.text);
        if (*style->program || is_example_supported(example.text, example.length))
            style->print(line);
    }
}

bool help_print(const struct help_style *style, const char *topic, struct error *error)
{
    if (topic) {
        const struct command *command = command_find(topic);
        if (!command)
            return error_set(error, "there is no command '%.80s': 'help' lists the commands", topic);
        print_command(style, command);
        return true;
    }
    char string[HELP_LINE_SIZE];
    for (const struct command *command = nullptr; (command = help_get_next_command(command));) {
        (void)snprintf(string, sizeof string, "  %s", command->name);
        print_entry(style, string, COMMAND_COLUMN, command->summary);
    }
    (void)snprintf(string, sizeof string, "'%shelp COMMAND' gives a command's options, with examples.\n",
                   style->program);
    style->print(string);
    return true;
}
