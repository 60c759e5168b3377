/* Event constraints (the counters that an event may use) and errata that the event tables lack. */
#pragma once

#include "pmu/events/event.h"

void apply_event_constraints(const struct cpu_identity *cpu, const struct pmu *pmu, struct hw_event *event);

/* The mask of usable counters that can count `event` if it is the only one scheduled. */
uint64_t get_event_constraint(const struct pmu *pmu, const struct hw_event *event);
