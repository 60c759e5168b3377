#include "pmu/events/constraints.h"
#include "pmu/schedule/event_set.h"

enum { UNASSIGNED = UINT8_MAX };

/* A request for an MSR to hold `value`: an event's extra_reg, or the control register of an MSR event. */
struct extra_reg_request {
    uint32_t msr;
    unsigned msr_count, stride;
    uint64_t value;
};

/* `owner` is indexed by counter; the other arrays by set member. */
struct counter_assignment {
    const struct hw_event *events[EVENT_SET_MAX];
    unsigned count;
    uint64_t allowed_masks[EVENT_SET_MAX];
    uint8_t counter[EVENT_SET_MAX], extra_reg_index[EVENT_SET_MAX];
    uint8_t owner[COUNTER_INDEX_COUNT];
    uint64_t used_mask;
};

static struct extra_reg_request get_extra_reg_request(const struct hw_event *event)
{
    if (event->msr_event.writes) /* Two write lists could conflict, so both request one nonexistent MSR. */
        return (struct extra_reg_request){ UINT32_MAX, 1, 1, (uintptr_t)event->msr_event.writes };
    if (event->source == SOURCE_MSR)
        return (struct extra_reg_request){ event->msr_event.control_msr, MAX(event->msr_counter_count, 1),
                                           MSR_EVENT_STRIDE, event->msr_event.control };
    return (struct extra_reg_request){ event->extra_reg.msr, MAX(event->extra_reg.msr_count, 1U), 1,
                                       event->extra_value };
}

struct extra_reg_state {
    unsigned count;
    struct {
        uint32_t msr;
        uint64_t value;
    } allocated[EVENT_SET_MAX];
};

/* Shares an MSR that already holds the value, or allocates a free one. Returns its index, or UNASSIGNED. */
static uint8_t allocate_extra_reg(struct extra_reg_state *state, struct extra_reg_request request)
{
    uint64_t free_mask = make_low_mask(request.msr_count);
    for (unsigned i = 0; i < state->count; i++) {
        uint32_t distance = state->allocated[i].msr - request.msr;
        if (distance % request.stride || distance / request.stride >= request.msr_count)
            continue;
        if (state->allocated[i].value == request.value)
            return (uint8_t)(distance / request.stride);
        free_mask &= ~BIT(distance / request.stride);
    }
    if (!free_mask)
        return UNASSIGNED;
    state->allocated[state->count].msr = request.msr + find_first_bit(free_mask) * request.stride;
    state->allocated[state->count++].value = request.value;
    return (uint8_t)find_first_bit(free_mask);
}

/* Requests for one specific MSR go first. The others' candidates are identical or disjoint, so greedy is optimal. */
static bool allocate_extra_regs(struct counter_assignment *assignment)
{
    struct extra_reg_state state;
    state.count = 0;
    for (int flexible = 0; flexible <= 1; flexible++) {
        for (unsigned i = 0; i < assignment->count; i++) {
            struct extra_reg_request request = get_extra_reg_request(assignment->events[i]);
            if (request.msr && (request.msr_count > 1) == flexible &&
                (assignment->extra_reg_index[i] = allocate_extra_reg(&state, request)) == UNASSIGNED)
                return false;
        }
    }
    return true;
}

static void assign_counter(struct counter_assignment *assignment, unsigned member, unsigned counter)
{
    assignment->counter[member] = (uint8_t)counter;
    assignment->owner[counter] = (uint8_t)member;
    assignment->used_mask |= BIT(counter);
}

/* Bipartite matching: assigns a free counter to `member`, or a counter whose owner can be reassigned. */
static bool find_augmenting_path(struct counter_assignment *assignment, unsigned member, uint64_t *unvisited_mask)
{
    uint64_t candidates = assignment->allowed_masks[member] & *unvisited_mask;
    uint64_t free_mask = candidates & ~assignment->used_mask;
    if (free_mask) {
        assign_counter(assignment, member,
                       find_first_bit(free_mask & FIXED_COUNTERS ? free_mask & FIXED_COUNTERS : free_mask));
        return true;
    }
    *unvisited_mask &= ~candidates;
    FOR_EACH_BIT (counter, candidates) {
        if (find_augmenting_path(assignment, assignment->owner[counter], unvisited_mask)) {
            assign_counter(assignment, member, counter);
            return true;
        }
    }
    return false;
}

/* Backtracks over counter pairs for the merged events from `next` on, then matches the other events. */
static bool assign_all_counters(struct counter_assignment *assignment, unsigned next, uint64_t available_mask)
{
    while (next < assignment->count && !assignment->events[next]->merged)
        next++;
    if (next < assignment->count) {
        FOR_EACH_BIT (counter, assignment->allowed_masks[next] & available_mask & available_mask >> 1) {
            assignment->counter[next] = (uint8_t)counter;
            if (assign_all_counters(assignment, next + 1, available_mask & ~BITS(counter + 1, counter)))
                return true;
        }
        return false;
    }
    assignment->used_mask = 0;
    for (unsigned i = 0; i < assignment->count; i++) {
        uint64_t unvisited_mask = available_mask;
        const struct hw_event *event = assignment->events[i];
        if (event->source == SOURCE_COUNTER && !event->merged && !find_augmenting_path(assignment, i, &unvisited_mask))
            return false;
    }
    return true;
}

static void fill_pass(const struct counter_assignment *assignment, const struct event_set *set, struct pass *pass)
{
    pass->counter_count = pass->msr_event_count = 0;
    for (unsigned i = 0; i < assignment->count; i++) {
        const struct hw_event *event = assignment->events[i];
        unsigned reg_index = assignment->extra_reg_index[i];
        if (event->source == SOURCE_MSR) {
            struct msr_event *msr_event = &pass->msr_events[pass->msr_event_count++];
            *msr_event = event->msr_event;
            msr_event->msr += reg_index * MSR_EVENT_STRIDE;
            msr_event->control_msr += reg_index * MSR_EVENT_STRIDE;
            msr_event->event_index = set->members[i];
            continue;
        }
        pass->counters[pass->counter_count++] = (struct counter_config){
            .counter = assignment->counter[i],
            .config = extra_reg_get_config(event->extra_reg, event->config, reg_index),
            .rings = event->rings,
            .merged = event->merged,
            .extra_msr = event->extra_reg.msr + reg_index,
            .extra_value = event->extra_value,
            .event_index = set->members[i],
        };
    }
}

bool assign_events(const struct evlist *evlist, const struct event_set *set, struct pass *pass)
{
    struct counter_assignment assignment;
    unsigned msr_event_count = 0, cost = 0;
    unsigned exclusive_index = UNASSIGNED;
    bool has_extra_regs = false;
    assignment.count = set->count;
    for (unsigned i = 0; i < set->count; i++) {
        const struct hw_event *event = &evlist->events[set->members[i]];
        assignment.events[i] = event;
        assignment.allowed_masks[i] = get_event_constraint(evlist->pmu, event);
        assignment.extra_reg_index[i] = 0;
        msr_event_count += event->source == SOURCE_MSR;
        cost += event->source == SOURCE_COUNTER ? pmu_get_event_cost(evlist->pmu, event->merged) : 0;
        has_extra_regs |= event->extra_reg.msr || event->msr_event.control_msr || event->msr_event.writes;
        if (event->flags & EVENT_EXCLUSIVE)
            exclusive_index = i;
    }
    for (unsigned i = 0; exclusive_index != UNASSIGNED && i < set->count; i++)
        if (i != exclusive_index)
            assignment.allowed_masks[i] &= FIXED_COUNTERS;
    if (msr_event_count > PASS_MSR_EVENTS_MAX || set->count - msr_event_count > PASS_COUNTERS_MAX ||
        cost > count_set_bits(evlist->pmu->state.usable) || (has_extra_regs && !allocate_extra_regs(&assignment)) ||
        !assign_all_counters(&assignment, 0, evlist->pmu->state.usable))
        return false;
    if (pass)
        fill_pass(&assignment, set, pass);
    return true;
}
