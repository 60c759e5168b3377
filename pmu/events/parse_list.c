#include "pmu/events/parse_list.h"

#include <stdio.h>
#include <string.h>

#include "lib/text/string_utils.h"
#include "pmu/events/lookup.h"
#include "pmu/events/validate.h"

static const char *skip_whitespace(const char *cursor)
{
    while (char_is_whitespace(*cursor))
        cursor++;
    return cursor;
}

size_t get_event_spec_length(const char *spec, const char *delimiters)
{
    size_t length = strcspn(spec, delimiters);
    size_t slash = 0; /* A slash after whitespace belongs to the label of a nanoBench event. */
    while (slash < length && !strchr("/ \t", spec[slash]))
        slash++;
    const char *closing = slash < length && spec[slash] == '/' ? strchr(spec + slash + 1, '/') : nullptr;
    if (closing)
        return (size_t)(closing - spec) + strcspn(closing, delimiters);
    /* In "NAME:c=1=5", only the last = ends the event. */
    while (spec[length] == '=' && memchr(spec, ':', length)) {
        size_t next = length + 1 + strcspn(spec + length + 1, delimiters);
        if (!spec[next] || spec[next] == ',')
            break;
        length = next;
    }
    return length;
}

static const char *find_item_end(const char *cursor)
{
    cursor = skip_whitespace(cursor);
    return cursor + get_event_spec_length(cursor, ",{}");
}

/* `cursor` points past the opening brace. */
static bool parse_group_modifiers(const char *cursor, struct event_list_item *item, struct error *error)
{
    while (*(cursor = find_item_end(cursor)) == ',')
        cursor++;
    if (*cursor != '}')
        return error_set(error, *cursor ? "groups of events cannot nest" : "a group of events lacks its closing }");
    cursor++;
    return copy_event_string(item->group_modifiers, cursor, strcspn(cursor, ","), error);
}

bool parse_event_list(const char *list, bool (*visit)(void *context, const struct event_list_item *, struct error *),
                      void *context, struct error *error)
{
    struct event_list_item item = {};
    unsigned group_count = 0;
    for (const char *cursor = list;; cursor++) {
        if (*(cursor = skip_whitespace(cursor)) == '{' && !item.group) {
            item.group = ++group_count;
            if (!parse_group_modifiers(++cursor, &item, error))
                return false;
        }
        const char *end = find_item_end(cursor);
        if (*end == '{' || (*end == '}' && !item.group))
            return error_set(error, "unexpected %c in the list of events", *end);
        if (!copy_event_string(item.text, cursor, (size_t)(end - cursor), error) ||
            (*item.text && !visit(context, &item, error)))
            return false;
        if (*end == '}') {
            item.group = 0;
            *item.group_modifiers = '\0';
        }
        if (!*(cursor = end + strcspn(end, ",")))
            return true;
    }
}

bool get_event_glob(const char *spec, char pattern[EVENT_SPEC_SIZE])
{
    (void)snprintf(pattern, EVENT_SPEC_SIZE, "%.*s", (int)strcspn(spec, ":"), spec);
    if (string_equals_nocase(pattern, "all"))
        stpcpy(pattern, "*");
    else if (string_equals_nocase(pattern, "topdown"))
        stpcpy(pattern, "topdown-*");
    /* A leading * before EVENT.UMASK is libpfc's edge flag, not a wildcard. */
    const char *rest = pattern + (*pattern == '*' && strchr(pattern, '.'));
    return rest[strcspn(rest, "*?")] && !strchr(pattern, '/');
}

struct evlist_parse_state {
    struct evlist *evlist;
    unsigned first_group;
};

/* As in perf, the group's ring modifiers are added to the member's. */
static bool parse_group_member(const struct evlist *evlist, const char *spec, const char *group_modifiers,
                               struct parsed_metric *parsed, char label[EVENT_SPEC_SIZE], struct error *error)
{
    if (!parse_event(evlist, spec, parsed, label, error))
        return false;
    enum ring_filter member_rings[METRIC_EVENTS_MAX];
    size_t count = parsed->event_count;
    for (size_t i = 0; i < count; i++)
        member_rings[i] = parsed->events[i].rings;
    if (!parse_event_modifiers(evlist, group_modifiers, parsed, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (member_rings[i] != RINGS_ALL)
            parsed->events[i].rings =
                parsed->events[i].rings == RINGS_ALL ? member_rings[i] : parsed->events[i].rings | member_rings[i];
    return true;
}

static bool add_single_item(struct evlist *evlist, const struct event_list_item *item, struct error *error)
{
    struct parsed_metric parsed;
    struct error cause;
    char label[EVENT_SPEC_SIZE];
    if (parse_group_member(evlist, item->text, item->group_modifiers, &parsed, label, &cause))
        return evlist_add_metric(evlist, *label ? label : item->text, &parsed, error);
    evlist->unknown_name_count++;
    return evlist_add_error(evlist, item->text, cause.message, error);
}

/* Skips matches that cannot be counted, and adds an error if none can. `all` matches only table events. */
static bool add_glob_matches(struct evlist *evlist, const struct event_list_item *item, const char *pattern,
                             struct error *error)
{
    size_t initial_count = evlist->metric_count;
    size_t first = string_equals_nocase(pattern, "*") && evlist->table ? get_first_table_name_index() : 0;
    unsigned skipped_count = 0;
    struct error first_cause = { "no event matches; `list events` shows the names" };
    bool matched = false;
    const char *name;
    for (size_t i = first; (name = get_event_name(evlist, i)); i++) {
        if (!string_matches_glob(pattern, name))
            continue;
        char spec[EVENT_NAME_SIZE + EVENT_SPEC_SIZE];
        char label[EVENT_SPEC_SIZE];
        struct parsed_metric parsed;
        struct error cause;
        stpcpy(stpcpy(spec, name), item->text + strcspn(item->text, ":"));
        struct error *current_cause = matched ? &cause : &first_cause;
        matched = true;
        if (!parse_group_member(evlist, spec, item->group_modifiers, &parsed, label, current_cause) ||
            !validate_parsed_metric(evlist, &parsed, current_cause))
            skipped_count += i >= get_first_table_name_index();
        else if (!evlist_add_metric(evlist, spec, &parsed, error))
            return false;
    }
    if (evlist->metric_count == initial_count)
        return evlist_add_error(evlist, item->text, first_cause.message, error);
    if (skipped_count) {
        struct error note;
        error_format_message(&note, "%s leaves out %u events that cannot be counted here; `list events` says why",
                             item->text, skipped_count);
        evlist->note = evlist_copy_string(evlist, note.message);
    }
    return true;
}

/* The events of nanoBench's -fixed_counters. */
static bool add_fixed_counters(struct evlist *evlist, struct error *error)
{
    const char *intel_events = "tsc,instructions,cycles,ref-cycles";
    const char *amd_events =
        evlist->pmu->state.clocks.present && evlist->active_rings == RINGS_KERNEL ? "tsc,mperf,aperf" : "tsc";
    return evlist_parse_events(evlist, cpu_is_amd_or_hygon(evlist->cpu) ? amd_events : intel_events, error);
}

static bool add_item(void *context, const struct event_list_item *item, struct error *error)
{
    const struct evlist_parse_state *state = context;
    struct evlist *evlist = state->evlist;
    if (string_equals_nocase(item->text, "fixed-counters"))
        return add_fixed_counters(evlist, error);
    size_t first = evlist->metric_count;
    char pattern[EVENT_SPEC_SIZE];
    if (get_event_glob(item->text, pattern) ? !add_glob_matches(evlist, item, pattern, error)
                                            : !add_single_item(evlist, item, error))
        return false;
    /* perf's modifier W (weak group) allows a group to be split. */
    if (item->group && !strchr(item->group_modifiers, 'W')) {
        evlist->group_count = state->first_group + item->group;
        for (size_t i = first; i < evlist->metric_count; i++)
            evlist->metrics[i].group_id = evlist->group_count;
    }
    return true;
}

bool evlist_parse_events(struct evlist *evlist, const char *list, struct error *error)
{
    size_t initial_count = evlist->metric_count;
    return parse_event_list(list, add_item, &(struct evlist_parse_state){ evlist, evlist->group_count }, error) &&
           (evlist->metric_count > initial_count || error_set(error, "the list of events is empty"));
}
