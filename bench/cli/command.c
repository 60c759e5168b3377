#include "bench/cli/command.h"

#include <stdlib.h>
#include <string.h>

#include "lib/text/number.h"
#include "lib/text/string_utils.h"
#include "lib/text/typography.h"

/* The image's registries lack these, and it must not suggest a similar name instead. */
static const char compiler_options[] = "asm asm-init asm-init-once cc cflags arguments";
static const char linux_options[] = "on cores guest-memory patience qemu-arg cpuid pmu defect sim format log plan";
static const char linux_commands[] = "image report compare events nanobench plan";

/* The candidate with the smallest edit distance to `input`. */
struct name_suggestion {
    const char *input, *nearest;
    unsigned distance;
};

static void update_suggestion(struct name_suggestion *suggestion, const char *name)
{
    enum { EDIT_DISTANCE_MAX = 2 };
    unsigned distance = string_get_edit_distance(suggestion->input, name);
    if (distance <= EDIT_DISTANCE_MAX && (!suggestion->nearest || distance < suggestion->distance)) {
        suggestion->nearest = name;
        suggestion->distance = distance;
    }
}

const struct command *command_find(const char *name)
{
    REGISTRY_FOR_EACH (commands, struct command, slot)
        if (string_equals_nocase((*slot)->name, name))
            return *slot;
    return nullptr;
}

static bool report_unknown_command(const char *token, struct error *error)
{
    if (!check_punctuation(token, error))
        return false;
    if (string_find_token(linux_commands, token) >= 0)
        return error_set(error, "'%s' works only in the Linux command: 'help' lists the commands here", token);
    struct name_suggestion suggestion = { .input = token };
    REGISTRY_FOR_EACH (commands, struct command, slot)
        update_suggestion(&suggestion, (*slot)->name);
    if (suggestion.nearest)
        return error_set(error, "unknown command '%.80s': did you mean '%s'?", token, suggestion.nearest);
    return error_set(error, "unknown command '%.80s': 'help' lists the commands", token);
}

bool command_accepts_option(const struct command *command, const struct command_option *option)
{
    return string_find_token(option->commands, command->name) >= 0 ||
           (command->run && string_find_token(option->commands, "*") >= 0);
}

/* Fails if only the Linux command has the option `name`. */
static bool check_image_option(const char *name, struct error *error)
{
    if (string_find_token(compiler_options, name) >= 0)
        return error_set(error,
                         "--%s needs the Linux command, which compiles sources: put this line in a plan, and "
                         "run 'pmuboot image --plan FILE -o stick.img'",
                         name);
    return string_find_token(linux_options, name) < 0 || error_set(error, "--%s works only in the Linux command", name);
}

/* `token` is "--name" or "-x". */
static const struct command_option *find_option(const struct command *command, const char *token, struct error *error)
{
    bool is_registered = false;
    REGISTRY_FOR_EACH (options, struct command_option, slot) {
        bool name_matches = token[1] == '-' ? string_equals_nocase((*slot)->name, token + 2)
                                            : token[1] == (*slot)->short_name && !token[2];
        if (name_matches && command_accepts_option(command, *slot))
            return *slot;
        is_registered |= name_matches;
    }
    if (!check_punctuation(token, error) ||
        (!is_registered && token[1] == '-' && !check_image_option(token + 2, error)))
        return nullptr;
    struct name_suggestion suggestion = { .input = token + 1 + (token[1] == '-') };
    REGISTRY_FOR_EACH (options, struct command_option, slot)
        if (command_accepts_option(command, *slot))
            update_suggestion(&suggestion, (*slot)->name);
    if (suggestion.nearest)
        error_format_message(error, "'%s' has no option '%s': did you mean '--%s'?", command->name, token,
                             suggestion.nearest);
    else
        error_format_message(error, "'%s' has no option '%s': 'help %s' lists its options", command->name, token,
                             command->name);
    return nullptr;
}

static bool parse_value(struct option_argument *argument, struct error *error)
{
    const struct command_option *option = argument->option;
    /* Paths and labels may contain any character. NASM would read a typographic one as part of a label. */
    bool is_free_text =
        option->kind == OPTION_STRING && string_find_token("asm asm-init asm-init-once cpu msr", option->name) < 0;
    if (option->kind != OPTION_FILE &&
        !(is_free_text ? check_first_character : check_punctuation)(argument->string, error))
        return error_set(error, "--%s: %s", option->name, error->message);
    if (option->kind == OPTION_CHOICE) {
        int index = string_find_token(option->value_syntax, argument->string);
        if (index < 0)
            return error_set(error, "--%s takes %s, not '%.80s'", option->name, option->value_syntax, argument->string);
        argument->number = (uint64_t)index;
    } else if (option->kind == OPTION_NUMBER || option->kind == OPTION_SIZE) {
        bool is_size = option->kind == OPTION_SIZE;
        bool parsed = (is_size ? number_parse_size : number_parse_u64)(argument->string, &argument->number);
        if (!parsed || argument->number < option->min || argument->number > option->max)
            return error_set(error, "--%s takes %s from %llu to %llu, not '%.80s'", option->name,
                             is_size ? "a size in bytes (or with k, m or g)" : "a whole number",
                             (unsigned long long)option->min, (unsigned long long)option->max, argument->string);
    }
    return true;
}

/* Parses the option at *token and its value, and advances *token to the last token consumed. */
static bool parse_option(struct invocation *invocation, char *const **token, char *const *end, struct error *error)
{
    char name[64] = "";
    size_t name_length = strcspn(**token, "=");
    memcpy(name, **token, MIN(name_length, sizeof name - 1));
    const struct command_option *option = find_option(invocation->command, name, error);
    if (!option)
        return false;
    if (!option->repeatable && option_is_given(invocation, option))
        return error_set(error, "--%s is given twice", option->name);

    struct option_argument *argument = &invocation->arguments[invocation->argument_count++];
    *argument = (struct option_argument){ .option = option,
                                          .string = (**token)[name_length] ? **token + name_length + 1 : nullptr };
    if (option->kind == OPTION_FLAG)
        return !argument->string ||
               error_set(error, "--%s takes no value, not '%.80s'", option->name, argument->string);
    if (!argument->string) {
        if (*token + 1 == end || string_has_prefix((*token)[1], "--"))
            return error_set(error, "--%s needs a value: %s", option->name, option->value_syntax);
        argument->string = *++*token;
    }
    /* Otherwise the rest of the list would parse as an operand: `branches` is an event and a kernel group. */
    if (*argument->string && strchr(argument->string, '\0')[-1] == ',' && *token + 1 < end && (*token)[1][0] != '-')
        return error_set(error, "--%s: leave out the space between '%.80s' and '%.80s', or quote the whole list",
                         option->name, argument->string, (*token)[1]);
    return parse_value(argument, error);
}

static bool parse_arguments(struct invocation *invocation, char *const *token, char *const *end, struct error *error)
{
    const struct command *command = invocation->command;
    bool options_ended = false;
    for (; token < end; token++) {
        if (!options_ended && strcmp(*token, "--") == 0) {
            options_ended = true;
        } else if (!options_ended && (*token)[0] == '-' && (*token)[1]) {
            if (!parse_option(invocation, &token, end, error))
                return false;
        } else if (!options_ended && !(command->run ? check_punctuation : check_first_character)(*token, error)) {
            return false;
        } else if (invocation->operand_count < command->operand_count_max) {
            invocation->operands[invocation->operand_count++] = *token;
        } else {
            return error_set(error, "'%s' does not expect the operand '%.80s'", command->name, *token);
        }
    }
    if (invocation->operand_count < command->operand_count_min)
        return error_set(error, "'%s' needs %s", command->name, command->operands);
    return !command->validate || command->validate(invocation, error);
}

bool invocation_parse(struct invocation *invocation, char *const *tokens, size_t count, struct error *error)
{
    *invocation = (struct invocation){ .command = command_find(tokens[0]) };
    if (!invocation->command)
        return report_unknown_command(tokens[0], error);
    invocation->operands = malloc(count * sizeof *invocation->operands);
    invocation->arguments = malloc(count * sizeof *invocation->arguments);
    bool parsed = invocation->operands && invocation->arguments
                      ? parse_arguments(invocation, tokens + 1, tokens + count, error)
                      : error_set(error, "out of memory");
    if (!parsed)
        invocation_free(invocation);
    return parsed;
}

void invocation_free(struct invocation *invocation)
{
    free(invocation->operands);
    free(invocation->arguments);
    *invocation = (struct invocation){};
}

const struct option_argument *option_find_argument(const struct invocation *invocation,
                                                   const struct command_option *option)
{
    for (size_t i = 0; i < invocation->argument_count; i++)
        if (invocation->arguments[i].option == option)
            return &invocation->arguments[i];
    return nullptr;
}

const struct command_option *option_find_given(const struct invocation *invocation, const char *names)
{
    for (size_t i = 0; i < invocation->argument_count; i++)
        if (string_find_token(names, invocation->arguments[i].option->name) >= 0)
            return invocation->arguments[i].option;
    return nullptr;
}

bool option_is_given(const struct invocation *invocation, const struct command_option *option)
{
    return option_find_argument(invocation, option) != nullptr;
}

const char *option_get_string(const struct invocation *invocation, const struct command_option *option)
{
    const struct option_argument *argument = option_find_argument(invocation, option);
    return argument ? argument->string : nullptr;
}

uint64_t option_get_number(const struct invocation *invocation, const struct command_option *option,
                           uint64_t default_value)
{
    const struct option_argument *argument = option_find_argument(invocation, option);
    return argument ? argument->number : default_value;
}
