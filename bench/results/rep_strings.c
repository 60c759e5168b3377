#include "bench/results/rep_strings.h"

#include "lib/text/string_utils.h"

constexpr double REP_FRACTION_MAX = 0.001;

static const struct rep_access_kind {
    const char *event, *rep_event;
} access_kinds[] = { { "loads", "r01ff" }, { "stores", "r02ff" } };

/* Returns nullptr for any other metric. The name may have modifiers, as in loads:u. */
static const struct rep_access_kind *find_access_kind(const struct metric *metric)
{
    for (const struct rep_access_kind *kind = access_kinds; kind < access_kinds + ARRAY_LENGTH(access_kinds); kind++)
        if (!metric->error_message && string_has_prefix(metric->name, kind->event) &&
            strcspn(metric->name, ":") == strlen(kind->event))
            return kind;
    return nullptr;
}

bool rep_strings_schedule_events(struct run_context *run, bool portable, struct error *error)
{
    struct evlist *evlist = &run->evlist;
    size_t logged_count = evlist->metric_count;
    for (size_t i = 0; portable && i < logged_count; i++) {
        const struct rep_access_kind *kind = find_access_kind(&evlist->metrics[i]);
        if (!kind)
            continue;
        char name[EVENT_NAME_SIZE] = "";
        string_append_format(name, sizeof name, "%s%s", kind->rep_event, evlist->metrics[i].name + strlen(kind->event));
        if (!evlist_parse_events(evlist, name, error))
            return false;
    }
    if (!schedule_events(&run->schedule, evlist, error))
        return false;
    for (size_t i = logged_count; i < evlist->metric_count; i++)
        if (evlist->metrics[i].error_message)
            return error_set(error, "--portable cannot count REP strings: %s", evlist->metrics[i].error_message);
    run->has_rep_metrics = evlist->metric_count > logged_count;
    evlist->metric_count = logged_count;
    return true;
}

void rep_strings_check_counts(const struct run_context *run, struct measurement *measurement)
{
    const struct evlist *evlist = &run->evlist;
    const struct metric *end = evlist->metrics + evlist->metric_count, *rep_metric = end;
    for (const struct metric *metric = evlist->metrics; run->has_rep_metrics && metric < end; metric++) {
        if (!find_access_kind(metric))
            continue;
        struct event_stats *accesses = &measurement->events[metric->event_indices[0]];
        const struct event_stats *rep = &measurement->events[rep_metric++->event_indices[0]];
        if (rep->error_message)
            accesses->error_message = rep->error_message;
        else if (rep->reading.median > REP_FRACTION_MAX * (accesses->reading.median + rep->reading.median))
            accesses->error_message = "REP string instructions make over 0.1 % of these accesses, and CPUs count those "
                                      "differently: use --on host, or --on sim to count one for each instruction";
    }
}
