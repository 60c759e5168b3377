/* Bin packing is NP-hard. First fit, with the most constrained groups first, is optimal on the vendors' tables and
 * takes linear time. If it exceeds the lower bound for at most SEARCH_GROUPS_MAX groups, an exhaustive search
 * follows. */
#include <stdlib.h>
#include <string.h>

#include "lib/math/sort.h"
#include "pmu/events/constraints.h"
#include "pmu/schedule/event_set.h"

enum { SEARCH_GROUPS_MAX = 64, SEARCH_STEPS_MAX = 200000 };

/* Fields of a group's sort key. Groups whose keys differ only in KEY_INDEX fit in the same passes. */
#define KEY_NOT_EXCLUSIVE     BIT(63)
#define KEY_INVERSE_COST      BITS(62, 56) /* Complement of the number of counters used. */
#define KEY_NO_MSR            BIT(55)
#define KEY_CONSTRAINT_WEIGHT BITS(54, 48)
#define KEY_CONSTRAINT_HASH   BITS(47, 16)
#define KEY_INDEX             BITS(15, 0)

struct bin_pack_state {
    const struct evlist *evlist;
    const struct event_groups *groups;
    uint64_t *keys;
    struct event_set *passes;
    size_t pass_count;
    unsigned remaining_steps;
};

static uint64_t compute_sort_key(const struct evlist *evlist, const struct event_set *set, size_t index)
{
    uint64_t key = KEY_NOT_EXCLUSIVE | KEY_NO_MSR | index;
    uint64_t allowed_mask = 0;
    uint64_t hash = 0;
    unsigned cost = 0;
    for (unsigned i = 0; i < set->count; i++) {
        const struct hw_event *event = &evlist->events[set->members[i]];
        uint64_t counters = get_event_constraint(evlist->pmu, event);
        allowed_mask |= counters;
        cost += 1 + event->merged;
        hash = hash * 1000003 + counters * 31 + event->extra_reg.msr * 8U + event->extra_reg.msr_count +
               event->msr_event.msr;
        if (event->flags & EVENT_EXCLUSIVE)
            key &= ~KEY_NOT_EXCLUSIVE;
        if (event->extra_reg.msr)
            key &= ~KEY_NO_MSR;
    }
    return key | make_bit_field(KEY_INVERSE_COST, ~(uint64_t)cost) |
           make_bit_field(KEY_CONSTRAINT_WEIGHT, count_set_bits(allowed_mask)) |
           make_bit_field(KEY_CONSTRAINT_HASH, hash ^ hash >> 32);
}

static int compare_keys(const void *a, const void *b)
{
    return *(const uint64_t *)a > *(const uint64_t *)b ? 1 : -(*(const uint64_t *)a < *(const uint64_t *)b);
}

static const struct event_set *get_sorted_group(const struct bin_pack_state *state, size_t position)
{
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): there is a key for every group.
    return &state->groups->sets[get_bit_field(KEY_INDEX, state->keys[position])];
}

static bool append_group(struct event_set *pass, const struct event_set *group)
{
    if (pass->count + group->count > EVENT_SET_MAX)
        return false;
    for (unsigned i = 0; i < group->count; i++)
        pass->members[pass->count++] = group->members[i];
    return true;
}

static bool try_add_group(const struct evlist *evlist, struct event_set *pass, const struct event_set *group)
{
    if (!append_group(pass, group))
        return false;
    if (assign_events(evlist, pass, nullptr))
        return true;
    pass->count -= group->count;
    return false;
}

static void pack_first_fit(struct bin_pack_state *state)
{
    size_t pass = 0;
    for (size_t i = 0; i < state->groups->count; i++) {
        /* Passes only grow, so a pass that rejected the previous group also rejects an equivalent one. */
        if (i && (state->keys[i] ^ state->keys[i - 1]) & ~KEY_INDEX)
            pass = 0;
        while (pass < state->pass_count &&
               !try_add_group(state->evlist, &state->passes[pass], get_sorted_group(state, i)))
            pass++;
        if (pass == state->pass_count)
            state->passes[state->pass_count++] = *get_sorted_group(state, i);
    }
}

/* A lower bound on the passes for the events whose constraint is a subset of `counters`. */
static size_t count_required_passes(const struct bin_pack_state *state, uint64_t counters)
{
    size_t exclusive_count = 0;
    size_t required_count = 0;
    for (size_t i = 0; i < state->groups->count; i++) {
        for (unsigned j = 0; j < state->groups->sets[i].count; j++) {
            const struct hw_event *event = &state->evlist->events[state->groups->sets[i].members[j]];
            uint64_t constraint = get_event_constraint(state->evlist->pmu, event);
            if (event->flags & EVENT_EXCLUSIVE)
                exclusive_count++;
            else if (constraint && !(constraint & ~counters))
                required_count += 1U + (event->merged && !(constraint << 1 & ~counters));
        }
    }
    required_count -= MIN(required_count, exclusive_count * count_set_bits(counters & FIXED_COUNTERS));
    return exclusive_count + (required_count + count_set_bits(counters) - 1) / count_set_bits(counters);
}

static size_t compute_lower_bound(const struct bin_pack_state *state)
{
    size_t bound = 1;
    uint64_t all = 0;
    for (size_t i = 0; i < state->groups->count; i++) {
        const struct hw_event *event = &state->evlist->events[get_sorted_group(state, i)->members[0]];
        uint64_t counters = get_event_constraint(state->evlist->pmu, event);
        all |= counters;
        size_t passes = counters ? MAX(count_required_passes(state, counters), count_required_passes(state, all)) : 0;
        bound = MAX(bound, passes);
    }
    return bound;
}

/* Packs the groups from `position` on. `passes` has `limit` sets; unused ones are empty. */
static bool search_packing(struct bin_pack_state *state, struct event_set *passes, size_t limit, size_t position)
{
    if (position == state->groups->count)
        return true;
    const struct event_set *group = get_sorted_group(state, position);
    for (size_t pass = 0; pass < limit && state->remaining_steps; pass++) {
        state->remaining_steps--;
        if (!try_add_group(state->evlist, &passes[pass], group))
            continue;
        if (search_packing(state, passes, limit, position + 1))
            return true;
        passes[pass].count -= group->count;
        if (!passes[pass].count)
            break; /* All empty passes are equivalent. */
    }
    return false;
}

static void minimize_pass_count(struct bin_pack_state *state)
{
    for (size_t bound = compute_lower_bound(state); state->pass_count > bound; state->pass_count--) {
        struct event_set passes[SEARCH_GROUPS_MAX] = {};
        if (!search_packing(state, passes, state->pass_count - 1, 0))
            return;
        memcpy(state->passes, passes, (state->pass_count - 1) * sizeof *passes);
    }
}

static bool try_single_pass(struct event_groups *groups, const struct evlist *evlist)
{
    struct event_set all = {};
    for (size_t i = 0; i < groups->count; i++)
        if (!append_group(&all, &groups->sets[i]))
            return false;
    if (!assign_events(evlist, &all, nullptr))
        return false;
    groups->sets[0] = all;
    groups->count = 1;
    return true;
}

bool pack_event_groups(struct event_groups *groups, const struct evlist *evlist)
{
    if (try_single_pass(groups, evlist))
        return true;
    struct bin_pack_state state = {
        .evlist = evlist,
        .groups = groups,
        .keys = calloc(groups->count, sizeof *state.keys),
        .passes = calloc(groups->count, sizeof *state.passes),
        .remaining_steps = SEARCH_STEPS_MAX,
    };
    bool allocated = state.keys && state.passes;
    if (allocated) {
        for (size_t i = 0; i < groups->count; i++)
            state.keys[i] = compute_sort_key(evlist, &groups->sets[i], i);
        sort_array(state.keys, groups->count, sizeof *state.keys, compare_keys);
        pack_first_fit(&state);
        if (groups->count <= SEARCH_GROUPS_MAX)
            minimize_pass_count(&state);
        memcpy(groups->sets, state.passes, state.pass_count * sizeof *state.passes);
        groups->count = state.pass_count;
    }
    free(state.keys);
    free(state.passes);
    return allocated;
}
