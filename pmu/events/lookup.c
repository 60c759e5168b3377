#include "pmu/events/lookup.h"

#include <string.h>

#include "lib/text/string_utils.h"
#include "pmu/events/encode.h"
#include "pmu/events/generic_events.h"
#include "pmu/events/metric_provider.h"
#include "pmu/events/msr_events.h"
#include "pmu/events/parse_events.h"
#include "pmu/events/table.h"

/* A search for similar names scans the whole table, so only the first SEARCHES_MAX unknown names get one. */
enum { SUGGESTIONS_MAX = 3, SEARCHES_MAX = 16 };

static const char linux_software_events[] =
    "task-clock cpu-clock page-faults faults minor-faults major-faults context-switches "
    "cs cpu-migrations migrations alignment-faults duration_time user_time system_time";

enum lookup_result lookup_event_or_metric(const struct evlist *evlist, const char *name, struct parsed_metric *parsed,
                                          struct error *error)
{
    const struct event_encoding *encoding = find_event_encoding(evlist, name);
    if (encoding && !(encoding->flags & EVENT_AMD_L3)) {
        encode_table_event(evlist, encoding, init_single_event_metric(parsed, nullptr));
        return LOOKUP_FOUND;
    }
    enum lookup_result found = lookup_generic_event(evlist, name, parsed, error);
    if (found == LOOKUP_UNKNOWN)
        found = lookup_metric(evlist, name, parsed, error);
    return found == LOOKUP_UNKNOWN ? lookup_msr_event(evlist, name, encoding, parsed, error) : found;
}

enum lookup_result lookup_hw_event(const struct evlist *evlist, const char *name, struct hw_event *event,
                                   struct error *error)
{
    struct parsed_metric parsed;
    enum lookup_result found = lookup_event_or_metric(evlist, name, &parsed, error);
    if (found != LOOKUP_FOUND)
        return found;
    if (!is_single_counter_event(&parsed))
        return lookup_fail(error, "%s is not one event of a core counter, so it has no fields to set", name);
    *event = parsed.events[0];
    return LOOKUP_FOUND;
}

const char *get_event_name(const struct evlist *evlist, size_t index)
{
    if (index < GENERIC_EVENT_COUNT)
        return get_generic_event_name(index);
    index -= GENERIC_EVENT_COUNT;
    if (index < count_builtin_metrics())
        return get_builtin_metric_name(index);
    index -= count_builtin_metrics();
    if (index < MSR_EVENT_NAME_COUNT)
        return msr_event_names[index];
    index -= MSR_EVENT_NAME_COUNT;
    return index < event_table_get_size(evlist->table) ? event_table_get_event(evlist->table, index).name : nullptr;
}

size_t get_first_table_name_index(void)
{
    return GENERIC_EVENT_COUNT + count_builtin_metrics() + MSR_EVENT_NAME_COUNT;
}

const char *get_missing_table_message(const struct evlist *evlist)
{
    return evlist->table ? nullptr : "this CPU has no event table: only the generic events and raw codes work";
}

/* Prefers another type of core in the same CPU. */
static const struct event_table *find_in_other_tables(const struct event_table *current, const char *name,
                                                      bool *same_cpu)
{
    const struct event_table *found = nullptr;
    const struct event_table *table;
    for (size_t i = 0; (table = get_event_table(i)); i++) {
        if (!event_table_find_encoding(table, name))
            continue;
        *same_cpu = current && strncmp(current->name, table->name, strcspn(current->name, "/") + 1) == 0;
        if (*same_cpu)
            return table;
        found = table;
    }
    return found;
}

/* A name that has `input` as its prefix gets distance 1. */
static unsigned get_name_distance(const char *input, size_t input_length, const char *name, unsigned max_distance)
{
    size_t length = strlen(name);
    if (input_length > 3 && string_has_prefix(name, input))
        return 1;
    return MAX(length, input_length) - MIN(length, input_length) >= max_distance
               ? max_distance
               : string_get_edit_distance(input, name);
}

static void append_suggestions(const struct evlist *evlist, const char *input, struct error *error)
{
    struct {
        const char *name;
        unsigned distance;
    } nearest[SUGGESTIONS_MAX + 1];
    size_t length = strnlen(input, EVENT_NAME_SIZE);
    for (size_t i = 0; i < SUGGESTIONS_MAX; i++) {
        nearest[i].name = nullptr;
        nearest[i].distance = (unsigned)length / 3 + 2;
    }
    const char *name;
    for (size_t i = 0; (name = get_event_name(evlist, i)); i++) {
        unsigned distance = get_name_distance(input, length, name, nearest[SUGGESTIONS_MAX - 1].distance);
        size_t rank = SUGGESTIONS_MAX;
        for (; rank && distance < nearest[rank - 1].distance; rank--)
            nearest[rank] = nearest[rank - 1];
        nearest[rank].name = name;
        nearest[rank].distance = distance;
    }
    for (size_t i = 0; i < SUGGESTIONS_MAX && nearest[i].name; i++)
        string_append_format(error->message, sizeof error->message, "%s%s", i ? ", " : "; nearest: ", nearest[i].name);
    if (!nearest[0].name)
        string_append_format(error->message, sizeof error->message, "; `list events` shows the names");
}

void report_unknown_event(const struct evlist *evlist, const char *name, struct error *error)
{
    bool same_cpu = false;
    const struct event_table *current = evlist->table;
    const struct event_table *other = find_in_other_tables(current, name, &same_cpu);
    if (string_find_token(linux_software_events, name) >= 0) {
        error_format_message(error, "Linux counts this in software, and no OS runs here; for time, use tsc");
        return;
    }
    if (same_cpu)
        error_format_message(error, "an event of another core type (%s); this core is %s: choose one with --cpu",
                             other->name, current->name);
    else if (!current)
        error_format_message(error, "unknown event; %s", get_missing_table_message(evlist));
    else if (other)
        error_format_message(error, "unknown event on this CPU (%s), though others have it, such as %s", current->name,
                             other->name);
    else
        error_format_message(error, "unknown event on this CPU (%s)", current->name);
    if (evlist->unknown_name_count < SEARCHES_MAX)
        append_suggestions(evlist, name, error);
}

bool is_deterministic_event(const char *name)
{
    static const char deterministic_events[] =
        "instructions branches branch-instructions conditional-branches loads stores flops";
    char base_name[EVENT_NAME_SIZE] = "";
    memcpy(base_name, name, MIN(strcspn(name, ":"), sizeof base_name - 1));
    return string_find_token(deterministic_events, base_name) >= 0 &&
           modifiers_preserve_encoding(name + strcspn(name, ":"));
}
