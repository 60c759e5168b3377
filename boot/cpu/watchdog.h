/* The watchdog: a one-shot NMI that stops nonterminating code. The APIC timer cannot deliver an NMI, and a periodic NMI
 * would disturb samples that finish in time. */
#pragma once

#include "lib/math/base.h"

/* A device that raises the NMI. All three operations run on the acquired CPU that receives it. */
struct watchdog_source {
    const char *name;
    /* Acquires the device. Fails without side effects if it is absent, in use, or cannot count `max_microseconds`. */
    bool (*open)(const struct watchdog_source *source, uint32_t apic_id, uint64_t max_microseconds);
    void (*set_timeout)(uint64_t microseconds); /* A minimum delay; replaces the previous one. */
    void (*close)(void);
    uint64_t max_latency_microseconds;
};

/* Per-CPU state, initially zeroed. */
struct watchdog_state {
    const struct watchdog_source *source;
    uint64_t max_ticks;
    volatile uint64_t earliest_nmi_tsc; /* The programmed NMI arrives at or after this TSC value. */
    unsigned tested_mask, working_mask; /* Bit i stands for source i, on this CPU. */
};

/* `list` is in order of preference, ends with nullptr, and must stay valid. */
void watchdog_set_sources(const struct watchdog_source *const *list);

/* Ensures an NMI shortly after `ticks` from now, and none earlier. Most calls access no device. */
[[nodiscard]] bool watchdog_arm_nmi(struct watchdog_state *state, uint64_t ticks);

/* Restores the device's registers. */
void watchdog_release_source(struct watchdog_state *state);
