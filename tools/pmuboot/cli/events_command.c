/* The `events` command: encodings for this CPU, or for any that a dump describes. Nothing is booted. */
#include <stdlib.h>
#include <string.h>

#include "bench/cli/event_options.h"
#include "bench/results/event_records.h"
#include "lib/text/string_utils.h"
#include "pmu/events/lookup.h"
#include "pmu/events/parse_list.h"
#include "tools/pmuboot/os/cpu_replay.h"
#include "tools/pmuboot/os/files.h"
#include "tools/pmuboot/os/print_error.h"
#include "tools/pmuboot/report/cpuid_log.h"
#include "tools/pmuboot/report/report.h"

OPTION(events_cpuid_option, .name = "cpuid", .commands = "events", .kind = OPTION_FILE, .value_syntax = "FILE",
       .help = "The CPU of this `cpuid -r` dump, or log of `cpuid` (default: this one)");
OPTION(events_cpu_option, .name = "cpu", .commands = "events", .kind = OPTION_NUMBER, .value_syntax = "N",
       .max = INT32_MAX, .help = "The logical CPU to describe, for a hybrid processor");

struct events_command_context {
    struct cpu_identity cpu;
    struct pmu pmu;
    struct evlist evlist;
    struct report *report;
};

static void identify_current_cpu(void *argument)
{
    struct events_command_context *context = argument;
    context->cpu = read_cpu_identity();
    context->pmu = enumerate_pmu(&context->cpu);
}

static bool identify_target_cpu(struct events_command_context *context, const struct invocation *invocation,
                                struct error *error)
{
    const char *path = option_get_string(invocation, &events_cpuid_option);
    if (!path)
        return platform_run_on_cpu((unsigned)option_get_number(invocation, &events_cpu_option, platform_get_boot_cpu()),
                                   identify_current_cpu, context, error);
    struct file_contents dump;
    struct error cause;
    if (!read_cpuid_file(path, REPLAY_FILE_SIZE_MAX, &dump, &(bool){}, error))
        return false;
    int cpu = option_is_given(invocation, &events_cpu_option)
                  ? (int)option_get_number(invocation, &events_cpu_option, 0)
                  : REPLAY_FIRST_CPU;
    bool replayed = replay_load_cpuid((const char *)dump.bytes, dump.size, cpu, &cause);
    free(dump.bytes);
    if (replayed)
        identify_current_cpu(context);
    return replayed || error_set(error, "%.200s: %.300s", path, cause.message);
}

static void report_event_record(void *report, const struct record *record)
{
    report_add_record(report, record);
}

static void report_event_error(const struct events_command_context *context, const char *name, const char *message)
{
    struct record record;
    init_record(&record, "error");
    record_add_string(&record, "event", name);
    record_add_formatted(&record, "message", "%s: %s", name, message);
    report_add_record(context->report, &record);
}

static bool list_single_event(struct events_command_context *context, const char *spec, const char *group_modifiers,
                              struct error *error)
{
    char label[EVENT_SPEC_SIZE];
    struct parsed_metric parsed;
    if (!parse_event(&context->evlist, spec, &parsed, label, error) ||
        !parse_event_modifiers(&context->evlist, group_modifiers, &parsed, error))
        return false;
    list_parsed_metric(&context->evlist, *label ? label : spec, &parsed,
                       (struct event_sink){ report_event_record, context->report });
    return true;
}

/* If no match can be listed, `error` is that of the first match. */
static bool list_glob_matches(struct events_command_context *context, const struct event_list_item *item,
                              const char *pattern, struct error *error)
{
    bool matched = false, listed = false;
    const char *name;
    error_format_message(error, "no event of this CPU matches");
    for (size_t i = 0; (name = get_event_name(&context->evlist, i)); i++) {
        if (!string_matches_glob(pattern, name))
            continue;
        char spec[EVENT_NAME_SIZE + EVENT_SPEC_SIZE];
        stpcpy(stpcpy(spec, name), item->text + strcspn(item->text, ":"));
        listed |= list_single_event(context, spec, item->group_modifiers, matched ? &(struct error){} : error);
        matched = true;
    }
    return listed;
}

static bool list_event_item(void *argument, const struct event_list_item *item, struct error *error)
{
    struct events_command_context *context = argument;
    char pattern[EVENT_SPEC_SIZE];
    if (get_event_glob(item->text, pattern) ? !list_glob_matches(context, item, pattern, error)
                                            : !list_single_event(context, item->text, item->group_modifiers, error)) {
        context->evlist.unknown_name_count++;
        report_event_error(context, item->text, error->message);
    }
    return true;
}

static bool list_config_events(struct events_command_context *context, const char *path, struct error *error)
{
    struct evlist *evlist = &context->evlist;
    size_t first_index = evlist->metric_count;
    if (!event_options_add_file(evlist, path, error))
        return false;
    for (const struct metric *metric = evlist->metrics + first_index; metric < evlist->metrics + evlist->metric_count;
         metric++) {
        struct parsed_metric parsed = { .unit = metric->unit,
                                        .formula = metric->formula,
                                        .event_count = metric->event_count };
        for (size_t i = 0; i < metric->event_count; i++)
            parsed.events[i] = evlist->events[metric->event_indices[i]];
        if (metric->error_message)
            report_event_error(context, metric->name, metric->error_message);
        else
            list_parsed_metric(evlist, metric->name, &parsed,
                               (struct event_sink){ report_event_record, context->report });
    }
    return true;
}

static bool list_requested_events(struct events_command_context *context, const struct invocation *invocation,
                                  struct error *error)
{
    if (!invocation->operand_count && !option_is_given(invocation, &config_option))
        return parse_event_list("*", list_event_item, context, error);
    for (size_t i = 0; i < invocation->operand_count; i++)
        if (!parse_event_list(invocation->operands[i], list_event_item, context, error))
            return false;
    for (size_t i = 0; i < invocation->argument_count; i++)
        if (invocation->arguments[i].option == &config_option &&
            !list_config_events(context, invocation->arguments[i].string, error))
            return false;
    return true;
}

static int run_events(const struct invocation *invocation)
{
    struct events_command_context context;
    struct error error;
    if (!identify_target_cpu(&context, invocation, &error))
        exit_with_error("%s", error.message);
    context.evlist = create_evlist(&context.cpu, &context.pmu, RINGS_ALL);
    if (get_missing_table_message(&context.evlist))
        print_error("%s", get_missing_table_message(&context.evlist));
    context.report =
        report_open((enum report_format)option_get_number(invocation, &format_option, REPORT_TABLE), stdout);
    bool listed = list_requested_events(&context, invocation, &error);
    int status = report_close(context.report);
    free_evlist(&context.evlist);
    if (!listed)
        print_error("%s", error.message);
    return listed ? status : STATUS_USAGE;
}

COMMAND(events_command, .name = "events", .operands = "[NAME...]", .operand_count_max = SIZE_MAX,
        .summary = "Show events and their encodings, for this CPU or a dump of another",
        .example = "events 'branch*'\nevents --cpuid cpu.txt --format json flops cpu/event=0xc0,cmask=1/",
        .run_on_linux = run_events);
