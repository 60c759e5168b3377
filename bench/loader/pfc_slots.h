/* Maps libpfc's slots to the counters of a core. */
#pragma once

#include "bench/session/session.h"
#include "lib/formats/mailbox.h"
#include "pmu/events/pass.h"

enum pfc_slot_source { SLOT_OFF, SLOT_COUNTER, SLOT_TSC };

struct pfc_slots {
    struct pass pass;
    struct {
        enum pfc_slot_source source;
        size_t counter; /* Index into pass.counters. */
    } slots[PFC_SLOTS];
};

/* Implements pfcParseCfg. */
[[nodiscard]] bool pfc_parse_event(const struct core *core, enum ring_filter program_ring, const char *string,
                                   uint64_t *config, struct error *error);

/* Implements pfcWrCfgs. All slots must fit in one pass. */
[[nodiscard]] bool pfc_assign_counters(struct pfc_slots *slots, const struct core *core, enum ring_filter program_ring,
                                       const uint64_t configs[PFC_SLOTS], struct error *error);
