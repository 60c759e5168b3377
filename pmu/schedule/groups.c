#include <stdlib.h>
#include <string.h>

#include "pmu/events/validate.h"
#include "pmu/schedule/event_set.h"

enum { BUCKET_BITS = 8, NO_INDEX = UINT16_MAX };

/* A node in the hash table of the events that are already in a group. */
struct group_hash_node {
    uint16_t next, group_index;
};

struct group_builder {
    struct evlist *evlist;
    struct event_groups *groups;
    struct group_hash_node *nodes; /* Indexed by event. */
    uint16_t buckets[1 << BUCKET_BITS];
};

static uint16_t *get_bucket(struct group_builder *builder, size_t index)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    const struct hw_event *event = &builder->evlist->events[index];
    return &builder->buckets[(event->config ^ event->extra_value) * golden_ratio >> (64 - BUCKET_BITS)];
}

/* The most recently grouped event that equals event `index`, or NO_INDEX. */
static uint16_t find_grouped_event(struct group_builder *builder, size_t index)
{
    const struct hw_event *events = builder->evlist->events;
    uint16_t other = *get_bucket(builder, index);
    while (other != NO_INDEX && !is_same_event(&events[other], &events[index]))
        other = builder->nodes[other].next;
    return other;
}

static void insert_grouped_event(struct group_builder *builder, size_t index, size_t group)
{
    uint16_t *bucket = get_bucket(builder, index);
    builder->nodes[index] = (struct group_hash_node){ *bucket, (uint16_t)group };
    *bucket = (uint16_t)index;
}

/* Returns the member that equals event `index`, adding it if necessary; NO_INDEX if the set is full. */
static uint16_t find_or_add_member(const struct evlist *evlist, struct event_set *set, size_t index)
{
    if (source_is_time(evlist->events[index].source))
        return (uint16_t)index;
    for (unsigned i = 0; i < set->count; i++)
        if (is_same_event(&evlist->events[set->members[i]], &evlist->events[index]))
            return set->members[i];
    return set->count == EVENT_SET_MAX ? NO_INDEX : (set->members[set->count++] = (uint16_t)index);
}

/* Adds the events of metrics [first, end) to `group` if all fit in one pass. `group` may be groups->count. */
static bool try_add_to_group(struct group_builder *builder, size_t group, struct metric *first,
                             const struct metric *end)
{
    const struct evlist *evlist = builder->evlist;
    struct event_groups *groups = builder->groups;
    struct event_set set = group < groups->count ? groups->sets[group] : (struct event_set){};
    unsigned old_count = set.count;
    for (const struct metric *metric = first; metric < end; metric++)
        for (size_t i = 0; i < metric->event_count; i++)
            if (find_or_add_member(evlist, &set, metric->event_indices[i]) == NO_INDEX)
                return false;
    if (!assign_events(evlist, &set, nullptr))
        return false;

    for (struct metric *metric = first; metric < end; metric++)
        for (size_t i = 0; i < metric->event_count; i++)
            metric->event_indices[i] = find_or_add_member(evlist, &set, metric->event_indices[i]);
    for (unsigned i = old_count; i < set.count; i++)
        insert_grouped_event(builder, set.members[i], group);
    if (set.count) {
        groups->sets[group] = set;
        groups->count = MAX(groups->count, group + 1);
    }
    return true;
}

/* Prefers a group that already has one of the events. */
static bool group_metric_events(struct group_builder *builder, struct metric *first, const struct metric *end)
{
    unsigned remaining_attempts = EVENT_SET_MAX;
    for (const struct metric *metric = first; metric < end; metric++) {
        for (size_t i = 0; i < metric->event_count && remaining_attempts; i++, remaining_attempts--) {
            uint16_t duplicate = find_grouped_event(builder, metric->event_indices[i]);
            if (duplicate != NO_INDEX && try_add_to_group(builder, builder->nodes[duplicate].group_index, first, end))
                return true;
        }
    }
    return try_add_to_group(builder, builder->groups->count, first, end);
}

static void reject_metric(struct metric *metric, const char *message)
{
    if (!metric->error_message)
        metric->error_message = message;
    metric->event_count = 0;
}

/* A counter may have been disabled since the events were parsed. */
static bool revalidate_metric(struct evlist *evlist, struct metric *metric)
{
    struct error cause;
    for (size_t i = 0; i < metric->event_count; i++) {
        if (!validate_event(evlist, &evlist->events[metric->event_indices[i]], &cause)) {
            reject_metric(metric, evlist_copy_string(evlist, cause.message));
            return metric->error_message != nullptr;
        }
    }
    return true;
}

/* The events of a {group} must share a pass. Those of a formula share one if they fit. */
static void build_multi_event_groups(struct group_builder *builder)
{
    struct metric *last = builder->evlist->metrics + builder->evlist->metric_count;
    for (struct metric *first = builder->evlist->metrics, *end; first < last; first = end) {
        for (end = first + 1; first->group_id && end < last && end->group_id == first->group_id;)
            end++;
        if ((!first->group_id && first->event_count < 2) || group_metric_events(builder, first, end) ||
            !first->group_id)
            continue;
        for (struct metric *metric = first; metric < end; metric++)
            reject_metric(metric, "the events of its {group} do not fit the counters at one time: split the group");
    }
}

static void build_single_event_groups(struct group_builder *builder, struct metric *metric)
{
    for (size_t *index = metric->event_indices; index < metric->event_indices + metric->event_count; index++) {
        if (source_is_time(builder->evlist->events[*index].source) || builder->nodes[*index].group_index != NO_INDEX)
            continue;
        uint16_t duplicate = find_grouped_event(builder, *index);
        if (duplicate != NO_INDEX) {
            *index = duplicate;
            continue;
        }
        struct event_set *set = &builder->groups->sets[builder->groups->count];
        set->count = 1;
        set->members[0] = (uint16_t)*index;
        insert_grouped_event(builder, *index, builder->groups->count++);
    }
}

bool build_event_groups(struct event_groups *groups, struct evlist *evlist)
{
    for (size_t i = 0; i < evlist->metric_count; i++)
        if (!revalidate_metric(evlist, &evlist->metrics[i]))
            return false;

    /* The hash nodes follow the sets in one allocation, because the firmware's allocator is slow. */
    size_t capacity = evlist->event_count + 1;
    *groups =
        (struct event_groups){ .sets = malloc(capacity * (sizeof *groups->sets + sizeof(struct group_hash_node))) };
    if (!groups->sets)
        return false;
    struct group_builder builder = { .evlist = evlist, .groups = groups };
    builder.nodes = memset(groups->sets + capacity, UINT8_MAX, capacity * sizeof(struct group_hash_node));
    memset(builder.buckets, UINT8_MAX, sizeof builder.buckets);

    build_multi_event_groups(&builder);
    for (size_t i = 0; i < evlist->metric_count; i++)
        build_single_event_groups(&builder, &evlist->metrics[i]);
    return true;
}
