#include "bench/cli/event_options.h"

#include <stdlib.h>

#include "bench/platform/platform.h"
#include "pmu/events/lookup.h"

OPTION(events_option, .name = "events", .short_name = 'e', .commands = "run", .kind = OPTION_STRING,
       .value_syntax = "LIST", .repeatable = true,
       .help = "What to count: names, raw codes, cpu/.../ terms, {groups}, topdown or all");
OPTION(config_option, .name = "config", .commands = "run events", .kind = OPTION_FILE, .value_syntax = "FILE",
       .max = CONFIG_FILE_MAX, .repeatable = true, .help = "Count the events of a nanoBench config file");
OPTION(msr_config_option, .name = "msr-config", .commands = "run", .kind = OPTION_FILE, .value_syntax = "FILE",
       .max = CONFIG_FILE_MAX, .repeatable = true, .help = "Measure the MSRs of a nanoBench MSR config file");

bool event_options_add_file(struct evlist *evlist, const char *name, struct error *error)
{
    struct file_contents file;
    if (!platform_read_file(name, CONFIG_FILE_MAX, &file, error))
        return false;
    bool added = evlist_parse_config_file(evlist, name, (const char *)file.bytes, file.size, error);
    free(file.bytes);
    return added;
}

bool event_options_build_evlist(const struct invocation *invocation, struct evlist *evlist, bool includes_tsc,
                                struct error *error)
{
    bool has_event_option = false;
    for (size_t i = 0; i < invocation->argument_count; i++) {
        const struct option_argument *argument = &invocation->arguments[i];
        bool is_list = argument->option == &events_option;
        if (!is_list && argument->option != &config_option && argument->option != &msr_config_option)
            continue;
        has_event_option = true;
        if (is_list ? !evlist_parse_events(evlist, argument->string, error)
                    : !event_options_add_file(evlist, argument->string, error))
            return false;
    }
    if (!has_event_option)
        return evlist_add_default_events(evlist, includes_tsc, error);
    if (!evlist->note && evlist->pmu->state.usable)
        evlist->note = get_missing_table_message(evlist);
    return true;
}
