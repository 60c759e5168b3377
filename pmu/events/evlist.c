#include "pmu/events/evlist.h"

#include <stdlib.h>
#include <string.h>

#include "lib/text/string_utils.h"
#include "pmu/events/generic_events.h"
#include "pmu/events/table.h"
#include "pmu/events/validate.h"

#define OUT_OF_MEMORY_MESSAGE "out of memory for the events"

enum { INITIAL_CAPACITY = 8, STRING_BLOCK_SIZE = 4000, ERRATA_SIZE = 200 };

struct string_arena_block {
    struct string_arena_block *previous;
    size_t used, size;
    char bytes[];
};

struct evlist create_evlist(const struct cpu_identity *cpu, const struct pmu *pmu, enum ring_filter active_rings)
{
    return (
        struct evlist){ .cpu = cpu, .pmu = pmu, .table = event_table_find_for_cpu(cpu), .active_rings = active_rings };
}

void free_evlist(struct evlist *evlist)
{
    for (struct string_arena_block *block = evlist->strings, *previous; block; block = previous) {
        previous = block->previous;
        free(block);
    }
    free(evlist->events);
    free(evlist->metrics);
    *evlist = (struct evlist){};
}

const char *evlist_copy_string(struct evlist *evlist, const char *string)
{
    size_t size = strlen(string) + 1;
    struct string_arena_block *block = evlist->strings;
    if (!block || block->size - block->used < size) {
        if (!(block = malloc(sizeof *block + size + STRING_BLOCK_SIZE)))
            return nullptr;
        *block = (struct string_arena_block){ .previous = evlist->strings, .size = size + STRING_BLOCK_SIZE };
        evlist->strings = block;
    }
    block->used += size;
    return memcpy(block->bytes + block->used - size, string, size);
}

/* Returns an array with capacity for `required_count` items. If out of memory, returns nullptr and keeps `items`. */
static void *reserve_capacity(void *items, size_t *capacity, size_t required_count, size_t item_size)
{
    if (items && required_count <= *capacity)
        return items;
    size_t new_capacity = MAX(2 * required_count, INITIAL_CAPACITY);
    void *resized = realloc(items, new_capacity * item_size);
    if (resized)
        *capacity = new_capacity;
    return resized;
}

/* `name` must outlive the evlist; nullptr means that its allocation failed. */
static struct metric *append_metric(struct evlist *evlist, const char *name, size_t event_count, struct error *error)
{
    size_t total_event_count = evlist->event_count + event_count;
    if (evlist->metric_count == EVLIST_EVENTS_MAX || total_event_count > EVLIST_EVENTS_MAX) {
        error_format_message(error, "too many events: a run takes %d at most", EVLIST_EVENTS_MAX);
        return nullptr;
    }
    struct hw_event *events =
        reserve_capacity(evlist->events, &evlist->event_capacity, total_event_count, sizeof *events);
    if (events)
        evlist->events = events;
    struct metric *metrics =
        reserve_capacity(evlist->metrics, &evlist->metric_capacity, evlist->metric_count + 1, sizeof *metrics);
    if (metrics)
        evlist->metrics = metrics;
    if (!name || !events || !metrics) {
        error_format_message(error, OUT_OF_MEMORY_MESSAGE);
        return nullptr;
    }
    metrics[evlist->metric_count] = (struct metric){ .name = name };
    return &metrics[evlist->metric_count++];
}

bool evlist_add_error(struct evlist *evlist, const char *name, const char *message, struct error *error)
{
    const char *message_copy = evlist_copy_string(evlist, message);
    struct metric *metric = append_metric(evlist, message_copy ? evlist_copy_string(evlist, name) : nullptr, 0, error);
    if (metric)
        metric->error_message = message_copy;
    return metric != nullptr;
}

static bool add_errata(struct evlist *evlist, struct metric *metric, const char *errata)
{
    char combined[ERRATA_SIZE] = "";
    if (!metric->errata)
        metric->errata = errata;
    if (!errata || metric->errata == errata)
        return true;
    string_append_format(combined, sizeof combined, "%s, %s", metric->errata, errata);
    return (metric->errata = evlist_copy_string(evlist, combined)) != nullptr;
}

static bool add_validated_metric(struct evlist *evlist, const char *name, const struct parsed_metric *parsed,
                                 struct error *error)
{
    struct metric *metric = append_metric(evlist, name, parsed->event_count, error);
    if (!metric)
        return false;
    metric->unit = parsed->unit;
    metric->formula = parsed->formula;
    for (size_t i = 0; i < parsed->event_count; i++) {
        metric->event_indices[metric->event_count++] = evlist->event_count;
        evlist->events[evlist->event_count++] = parsed->events[i];
        const char **writes = &evlist->events[evlist->event_count - 1].msr_event.writes;
        if (!add_errata(evlist, metric, parsed->events[i].errata) ||
            (*writes && !(*writes = evlist_copy_string(evlist, *writes))))
            return error_set(error, OUT_OF_MEMORY_MESSAGE);
    }
    return true;
}

const char *evlist_get_result_name(const struct evlist *evlist, const char *name)
{
    bool estimated =
        evlist->estimates_cycles && !evlist->pmu->state.usable && string_find_token("cycles cpu-cycles", name) >= 0;
    return estimated ? get_generic_event_name(GENERIC_ESTIMATE) : name;
}

bool evlist_add_metric(struct evlist *evlist, const char *name, const struct parsed_metric *parsed, struct error *error)
{
    struct error cause;
    struct parsed_metric estimate;
    if (evlist_get_result_name(evlist, name) != name && encode_generic_event(evlist, GENERIC_ESTIMATE, &estimate))
        return add_validated_metric(evlist, get_generic_event_name(GENERIC_ESTIMATE), &estimate, error);
    if (!validate_parsed_metric(evlist, parsed, &cause))
        return evlist_add_error(evlist, name, cause.message, error);
    return add_validated_metric(evlist, evlist_copy_string(evlist, name), parsed, error);
}

static bool can_count_generic_event(const struct evlist *evlist, size_t generic, struct parsed_metric *parsed)
{
    return encode_generic_event(evlist, generic, parsed) && validate_parsed_metric(evlist, parsed, nullptr);
}

const char *evlist_get_best_clock(const struct evlist *evlist)
{
    struct parsed_metric parsed;
    if (can_count_generic_event(evlist, GENERIC_CYCLES, &parsed))
        return get_generic_event_name(GENERIC_CYCLES);
    return get_generic_event_name(can_count_generic_event(evlist, GENERIC_ESTIMATE, &parsed) ? GENERIC_ESTIMATE
                                                                                             : GENERIC_TSC);
}

bool evlist_add_default_events(struct evlist *evlist, bool include_time, struct error *error)
{
    struct parsed_metric parsed;
    for (size_t i = include_time ? GENERIC_TSC : GENERIC_CYCLES; i < GENERIC_DEFAULT_COUNT; i++) {
        size_t generic =
            i == GENERIC_CYCLES && include_time && !can_count_generic_event(evlist, i, &parsed) ? GENERIC_ESTIMATE : i;
        if (can_count_generic_event(evlist, generic, &parsed) &&
            !add_validated_metric(evlist, get_generic_event_name(generic), &parsed, error))
            return false;
    }
    return true;
}

static struct metric_value compute_weighted_sum(const int16_t *weights, const struct metric_value *values, size_t count)
{
    struct metric_value sum = {};
    for (size_t i = 0; i < count; i++) {
        sum.median += weights[i] * values[i].median;
        sum.minimum += weights[i] * (weights[i] < 0 ? values[i].maximum : values[i].minimum);
        sum.maximum += weights[i] * (weights[i] < 0 ? values[i].minimum : values[i].maximum);
    }
    return sum;
}

bool evaluate_metric(const struct metric *metric, const struct metric_value *values, struct metric_value *result)
{
    struct metric_value numerator = compute_weighted_sum(metric->formula.numerator, values, metric->event_count);
    if (!metric->formula.is_ratio) {
        *result = numerator;
        return true;
    }
    struct metric_value denominator = compute_weighted_sum(metric->formula.denominator, values, metric->event_count);
    if (denominator.median <= 0)
        return false;
    /* A difference of events can be slightly negative, because they are counted at different pipeline stages. */
    result->median = MAX(numerator.median, 0) / denominator.median;
    result->minimum = MAX(numerator.minimum, 0) / MAX(denominator.maximum, denominator.median);
    result->maximum = MAX(numerator.maximum, 0) / (denominator.minimum > 0 ? denominator.minimum : denominator.median);
    return true;
}
