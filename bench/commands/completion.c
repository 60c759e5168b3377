#include "bench/commands/completion.h"

#include <stdlib.h>
#include <string.h>

#include "bench/cli/event_options.h"
#include "bench/cli/serial_config.h"
#include "bench/selftest/check.h"
#include "bench/studies/study.h"
#include "lib/text/string_utils.h"
#include "lib/text/tokenizer.h"
#include "pmu/events/lookup.h"

static size_t get_common_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && lowercase_char(a[length]) == lowercase_char(b[length]))
        length++;
    return length;
}

/* Inserts a copy of the first `length` characters of `name` in order, if they match and are new. */
static void add_substring(struct completion *completion, const char *name, size_t length)
{
    char *copy = string_has_prefix(name, completion->prefix) ? strndup(name, length) : nullptr;
    if (!copy)
        return;
    size_t index = completion->count;
    while (index && strcmp(completion->names[index - 1], copy) > 0)
        index--;
    bool is_new = strlen(completion->prefix) <= length && !(index && strcmp(completion->names[index - 1], copy) == 0);
    char **names = is_new ? realloc(completion->names, (completion->count + 1) * sizeof *names) : nullptr;
    if (!names) {
        free(copy);
        return;
    }
    completion->common_length =
        completion->count ? MIN(completion->common_length, get_common_length(names[0], copy)) : length;
    memmove(names + index + 1, names + index, (completion->count++ - index) * sizeof *names);
    names[index] = copy;
    completion->names = names;
}

/* `list` is one name, or several with '|' between. */
static void add_names(struct completion *completion, const char *list)
{
    for (size_t length; *list; list += length + (list[length] == '|'))
        add_substring(completion, list, length = strcspn(list, "|"));
}

static void add_commands(struct completion *completion)
{
    REGISTRY_FOR_EACH (commands, struct command, slot)
        if ((*slot)->run)
            add_names(completion, (*slot)->name);
}

static void add_kernels(struct completion *completion, bool includes_groups)
{
    REGISTRY_FOR_EACH (kernels, struct builtin_kernel, slot) {
        add_names(completion, (*slot)->info.name);
        add_names(completion, includes_groups ? (*slot)->info.group : "");
    }
    if (!includes_groups)
        return;
    add_names(completion, "all|quick|studies");
    REGISTRY_FOR_EACH (studies, struct study, slot) {
        add_names(completion, (*slot)->info.name);
        add_names(completion, (*slot)->info.group);
    }
}

static void add_events(struct completion *completion, const struct core *core)
{
    if (!core)
        return;
    struct evlist evlist = create_evlist(&core->cpu, &core->pmu, RINGS_ALL);
    const char *name;
    for (size_t i = 0; (name = get_event_name(&evlist, i)); i++)
        if (string_has_prefix(name, completion->prefix) &&
            lookup_event_or_metric(&evlist, name, &(struct parsed_metric){}, &(struct error){}) == LOOKUP_FOUND)
            add_names(completion, name);
}

static void add_option_values(struct completion *completion, const struct command_option *option,
                              const struct core *core)
{
    if (option->kind == OPTION_CHOICE) {
        add_names(completion, option->value_syntax);
    } else if (option == &events_option) {
        for (const char *cursor = completion->prefix; *cursor; cursor++)
            if (strchr(",{'\"", *cursor))
                completion->prefix = cursor + 1;
        completion->is_list_item = true;
        add_names(completion, "all|topdown");
        add_events(completion, core);
    } else if (strcmp(option->value_syntax, "KERNEL") == 0) {
        add_kernels(completion, false);
    }
}

static void add_operands(struct completion *completion, const char *command, const char *previous,
                         const struct core *core)
{
    bool is_first = string_equals_nocase(previous, command), is_list = strcmp(command, "list") == 0;
    if (strcmp(command, "run") == 0 || (is_list && string_equals_nocase(previous, "kernels")))
        add_kernels(completion, true);
    else if (is_list && string_equals_nocase(previous, "events"))
        add_events(completion, core);
    else if (is_list && is_first)
        add_names(completion, "events|kernels");
    else if (strcmp(command, "help") == 0 && is_first)
        add_commands(completion);
    else if (strcmp(command, "serial") == 0 && is_first)
        add_names(completion, SERIAL_NAMED_PORTS);
    else if (strcmp(command, "selftest") == 0)
        REGISTRY_FOR_EACH (checks, struct selftest_check, slot)
            add_names(completion, (*slot)->name);
}

/* Returns the option with a value that the first `length` characters of `token` name, or nullptr. */
static const struct command_option *find_value_option(const struct command *command, const char *token, size_t length)
{
    REGISTRY_FOR_EACH (options, struct command_option, slot) {
        const struct command_option *option = *slot;
        bool matches = string_has_prefix(token, "--")
                           ? length == strlen(option->name) + 2 && string_has_prefix(token + 2, option->name)
                           : length == 2 && token[0] == '-' && token[1] == option->short_name;
        if (matches && option->kind != OPTION_FLAG && command_accepts_option(command, option))
            return option;
    }
    return nullptr;
}

static void add_arguments(struct completion *completion, const struct command *command, const char *previous,
                          const struct core *core)
{
    const char *word = completion->prefix;
    size_t name_length = strcspn(word, "=");
    const struct command_option *option = find_value_option(command, previous, strlen(previous));
    if (!option && word[name_length] && (option = find_value_option(command, word, name_length)))
        completion->prefix += name_length + 1;
    if (option) {
        add_option_values(completion, option, core);
    } else if (string_skip_prefix(&completion->prefix, "--")) {
        REGISTRY_FOR_EACH (options, struct command_option, slot)
            if (command_accepts_option(command, *slot) && !(*slot)->linux_only)
                add_names(completion, (*slot)->name);
    } else {
        add_operands(completion, command->name, previous, core);
    }
}

struct completion find_completions(const char *line, const struct core *core)
{
    struct completion completion = { .prefix = strchr(line, '\0') };
    while (completion.prefix > line && !char_is_whitespace(completion.prefix[-1]))
        completion.prefix--;
    struct token_list tokens;
    /* Fails inside a quoted string, which has no candidates. */
    if (!tokenize_line(&tokens, line, (size_t)(completion.prefix - line), &(struct error){}))
        return completion;
    const struct command *command = tokens.count ? command_find(tokens.items[0]) : nullptr;
    if (!tokens.count)
        add_commands(&completion);
    else if (command)
        add_arguments(&completion, command, tokens.items[tokens.count - 1], core);
    free_token_list(&tokens);
    return completion;
}

void free_completions(struct completion *completion)
{
    for (size_t i = 0; i < completion->count; i++)
        free(completion->names[i]);
    free(completion->names);
}
