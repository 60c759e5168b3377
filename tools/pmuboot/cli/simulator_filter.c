#include "tools/pmuboot/cli/simulator_filter.h"

#include <stdlib.h>
#include <string.h>

#include "bench/cli/event_options.h"
#include "bench/results/expect.h"
#include "bench/results/run_options.h"
#include "bench/studies/suite.h"
#include "lib/text/string_utils.h"
#include "pmu/events/lookup.h"
#include "pmu/events/parse_list.h"
#include "tools/pmuboot/image/pack.h"

#define SIMULATOR_HINT                                                                                                 \
    "the simulator's result would not describe this machine: use --on host, or request it with --on sim"

struct simulator_filter {
    const struct payload *payload;
    struct payload *filtered;
    struct plan_error_list *plan_errors;
    struct error *error;
    bool failed;

    unsigned line_number;
    struct string_vector argv; /* The rewritten line. */
    size_t event_count;        /* In `argv`. */
};

static void reject_item(struct simulator_filter *filter, const char *item_name, const char *event)
{
    char *message = string_printf("%.200s: " SIMULATOR_HINT, item_name);
    plan_errors_add(filter->plan_errors, filter->line_number, event, message);
    free(message);
}

/* Drops the grouping, because deterministic counts are the same in every pass. */
static bool filter_event(void *context, const struct event_list_item *item, struct error *)
{
    struct simulator_filter *filter = context;
    char *event = string_printf("%s%s", item->text, item->group_modifiers);
    if (is_deterministic_event(event)) {
        string_vector_append(&filter->argv, "--events=%s", event);
        filter->event_count++;
    } else {
        reject_item(filter, event, event);
    }
    free(event);
    return true;
}

static void filter_expectations(struct simulator_filter *filter, const char *list)
{
    struct expectation expectation;
    struct error ignored;
    char *argument = xstrdup("--expect=");
    size_t prefix_length = strlen(argument);
    while (*list && expect_parse_next(&list, &expectation, &ignored)) {
        if (!is_deterministic_event(expectation.event)) {
            reject_item(filter, expectation.event, expectation.event);
            continue;
        }
        char *extended =
            string_printf("%s%s%s%s%.*s=%.*s", argument, argument[prefix_length] ? "," : "", expectation.event,
                          expectation.region_length ? "@" : "", (int)expectation.region_length, expectation.region,
                          (int)expectation.bounds_length, expectation.bounds);
        free(argument);
        argument = extended;
    }
    if (argument[prefix_length])
        string_vector_append(&filter->argv, "%s", argument);
    free(argument);
}

static void filter_kernel(void *context, const char *name, bool is_study)
{
    if (is_study)
        reject_item(context, name, nullptr);
    else
        string_vector_append(&((struct simulator_filter *)context)->argv, "%s", name);
}

/* A libpfc program reads the counters itself, including cycles, so it cannot be filtered. */
static bool is_libpfc_program(const struct payload *payload, const char *name)
{
    struct kernel_file file;
    struct kernel_build build;
    struct error ignored;
    for (const struct payload_file *entry = payload->files; name && entry < payload->files + payload->file_count;
         entry++)
        if (strcmp(entry->name, name) == 0 && is_kernel_file(entry->bytes, entry->size) &&
            open_kernel_file(&file, entry->bytes, entry->size, &ignored) && kernel_file_read_build(&file, &build))
            return build.fields[FIELD_LAYOUT].bytes && kernel_build_get_layout(&build).kind == PROGRAM_LIBPFC;
    return false;
}

/* Returns whether anything is left to run. */
static bool filter_run_command(struct simulator_filter *filter, const struct invocation *invocation)
{
    if (is_libpfc_program(filter->payload, option_get_string(invocation, &file_option))) {
        reject_item(filter, "a libpfc program", nullptr);
        return false;
    }
    string_vector_append(&filter->argv, "run");
    for (size_t i = 0; i < invocation->operand_count; i++)
        suite_visit_matches(invocation->operands[i], filter_kernel, filter);
    bool has_kernel = filter->argv.count > 1 || !invocation->operand_count, has_event_options = false;
    filter->event_count = 0;
    for (const struct option_argument *argument = invocation->arguments;
         argument < invocation->arguments + invocation->argument_count; argument++) {
        const struct command_option *option = argument->option;
        struct error error;
        bool is_config = option == &config_option || option == &msr_config_option;
        has_event_options |= is_config || option == &events_option;
        if (is_config)
            reject_item(filter, argument->string, nullptr);
        else if (option == &events_option && !parse_event_list(argument->string, filter_event, filter, &error))
            plan_errors_add(filter->plan_errors, filter->line_number, nullptr, error.message);
        else if (option == &expect_option)
            filter_expectations(filter, argument->string);
        else if (option != &portable_option && option != &events_option)
            append_option_argument(&filter->argv, option, argument->string);
    }
    string_vector_append(&filter->argv, "--portable");
    if (!has_event_options)
        string_vector_append(&filter->argv, "--events=instructions,branches");
    return has_kernel && (filter->event_count || !has_event_options);
}

static void filter_plan_line(void *context, const struct plan_line *line)
{
    struct simulator_filter *filter = context;
    const char *command = line->invocation ? line->invocation->command->name : nullptr;
    if (!command || string_find_token("info cpuid list help serial poweroff reboot exit", command) >= 0) {
        payload_add_line(filter->filtered, line->text, line->length);
        return;
    }
    filter->line_number = line->number;
    bool is_run = strcmp(command, "run") == 0;
    if (!is_run)
        reject_item(filter, command, nullptr);
    if (is_run && filter_run_command(filter, line->invocation))
        filter->failed |= !payload_add_argv(filter->filtered, &filter->argv, filter->error);
    else
        payload_add_line(filter->filtered, "", 0);
    string_vector_free(&filter->argv);
}

bool simulator_filter_plan(const struct payload *payload, struct payload *filtered, struct plan_error_list *plan_errors,
                           struct error *error)
{
    struct simulator_filter filter = {
        .payload = payload, .filtered = filtered, .plan_errors = plan_errors, .error = error
    };
    return plan_for_each_line(payload->plan, payload->plan_size, filter_plan_line, &filter, error) && !filter.failed;
}
