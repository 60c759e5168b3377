#include "bench/loader/pfc_slots.h"

#include <stdio.h>

#include "pmu/cpu/pmu_registers.h"
#include "pmu/drivers/counter_msrs.h"
#include "pmu/events/parse_events.h"
#include "pmu/events/validate.h"
#include "pmu/schedule/schedule.h"

enum { REFERENCE_CYCLES_SLOT = 2, FIXED_SLOT_COUNT = 3, SLOT_EVENT_SIZE = 40 };

static bool uses_single_counter(const struct evlist *evlist, const struct metric *metric)
{
    return !metric->error_message && metric->event_count == 1 &&
           evlist->events[metric->event_indices[0]].source == SOURCE_COUNTER;
}

bool pfc_parse_event(const struct core *core, enum ring_filter program_ring, const char *string, uint64_t *config,
                     struct error *error)
{
    struct evlist evlist = create_evlist(&core->cpu, &core->pmu, program_ring);
    struct hw_event event;
    bool parsed = libpfc_parse_config(&evlist, string, &event, error) && validate_event(&evlist, &event, error) &&
                  (!event.extra_reg.msr || error_set(error, "it needs an extra MSR, which a PFC_CFG cannot encode"));
    if (parsed)
        *config = counter_encode_control(&(struct counter_config){ .config = event.config, .rings = event.rings });
    free_evlist(&evlist);
    return parsed;
}

/* Formats a slot's config in --events syntax. Returns false if the slot is disabled. */
static bool format_slot_event(unsigned slot, uint64_t config, char event_string[SLOT_EVENT_SIZE])
{
    static const char *const fixed_events[FIXED_SLOT_COUNT] = { "instructions", "cycles", "ref-cycles" };
    if (slot < FIXED_SLOT_COUNT) { /* The usual value 2 (user mode) selects the program's ring, whichever it is. */
        (void)snprintf(event_string, SLOT_EVENT_SIZE, "%s%s", fixed_events[slot], config & FIXED_CTRL_USR ? "" : ":k");
        return config & (FIXED_CTRL_USR | FIXED_CTRL_OS);
    }
    const char *filter = !(config & EVTSEL_OS) ? ":u" : !(config & EVTSEL_USR) ? ":k" : "";
    (void)snprintf(event_string, SLOT_EVENT_SIZE, "r%llx%s", (unsigned long long)(config & ~EVTSEL_CONTROL_BITS),
                   filter);
    return config & EVTSEL_EN && config & (EVTSEL_USR | EVTSEL_OS);
}

static bool map_slots_to_counters(struct pfc_slots *slots, const struct evlist *evlist,
                                  const struct event_schedule *schedule, struct error *error)
{
    if (schedule->pass_count > 1)
        return error_set(error, "these %zu events do not fit at once on this core's %u general and %u fixed counters",
                         evlist->metric_count, count_set_bits(evlist->pmu->state.usable & GENERAL_COUNTERS),
                         count_set_bits(evlist->pmu->state.usable & FIXED_COUNTERS));
    slots->pass = schedule->passes[0];
    slots->pass.msr_event_count = 0;
    const struct metric *metric = evlist->metrics;
    for (unsigned slot = 0; slot < PFC_SLOTS; slot++) {
        if (slots->slots[slot].source == SLOT_OFF)
            continue;
        size_t counter = 0;
        bool counted = uses_single_counter(evlist, metric);
        while (counted && counter < slots->pass.counter_count &&
               slots->pass.counters[counter].event_index != metric->event_indices[0])
            counter++;
        slots->slots[slot].counter = counter;
        /* On a core that never halts, reference cycles equal TSC ticks. */
        if (!counted && slot == REFERENCE_CYCLES_SLOT)
            slots->slots[slot].source = SLOT_TSC;
        else if (!counted || counter == slots->pass.counter_count)
            return error_set(error, "slot %u, %s: %s", slot, metric->name,
                             metric->error_message ? metric->error_message : "no single counter counts it");
        metric++;
    }
    return true;
}

bool pfc_assign_counters(struct pfc_slots *slots, const struct core *core, enum ring_filter program_ring,
                         const uint64_t configs[PFC_SLOTS], struct error *error)
{
    *slots = (struct pfc_slots){};
    struct evlist evlist = create_evlist(&core->cpu, &core->pmu, program_ring);
    bool assigned = true;
    for (unsigned slot = 0; assigned && slot < PFC_SLOTS; slot++) {
        char event_string[SLOT_EVENT_SIZE];
        if (format_slot_event(slot, configs[slot], event_string)) {
            slots->slots[slot].source = SLOT_COUNTER;
            assigned = evlist_parse_events(&evlist, event_string, error);
        }
    }
    struct event_schedule schedule;
    if (assigned && (assigned = schedule_events(&schedule, &evlist, error))) {
        assigned = map_slots_to_counters(slots, &evlist, &schedule, error);
        free_event_schedule(&schedule);
    }
    free_evlist(&evlist);
    if (!assigned)
        *slots = (struct pfc_slots){};
    return assigned;
}
