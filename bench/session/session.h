/* The state that persists between commands: the log, the TSC frequency, and the properties of each core. */
#pragma once

#include "bench/platform/platform.h"
#include "bench/session/log.h"
#include "pmu/cpu/features.h"
#include "pmu/cpu/pmu.h"

struct core {
    unsigned index;
    struct cpu_identity cpu;
    struct platform_capabilities capabilities;
    struct pmu pmu;
    struct cpu_features features;
    uint32_t l3_domain;       /* The same on cores that share a last-level cache. */
    bool sibling_wait_failed; /* A recent wait for an idle SMT sibling was long or timed out. */
};

enum sibling_state core_get_sibling_state(const struct core *core);

/* "hardware", "virtual", "simulated" or "none". */
const char *core_get_pmu_label(const struct core *core);

enum session_action { SESSION_CONTINUE, SESSION_POWER_OFF, SESSION_REBOOT, SESSION_EXIT };

struct session {
    struct log log;
    enum session_action next_action; /* Anything but SESSION_CONTINUE ends the plan; the platform then does it. */
    bool restricted; /* Secure Boot is on and these commands were not signed: no user code, no MSR writes. */
    uint64_t tsc_hz; /* 0 if unknown. */
    const char *tsc_source;
    unsigned unavailable_cpu_count; /* CPUs that exist, but that the firmware cannot start. */
    struct core **cores;            /* Each is probed when it is first used. */
    struct engine_state *engine;    /* Opaque here; nullptr before the first measurement. */
    void (*free_engine)(struct engine_state *engine);
    struct msr_overrides *msr_overrides; /* The MSRs that the plan has changed, or nullptr. */
};

/* Probes the boot core and the clock, and opens the log with the machine record. Closing is safe after a failure. */
[[nodiscard]] bool session_open(struct session *session, struct error *error);
void session_close(struct session *session);

/* Logs a note unless `count` is 0. */
void session_set_unavailable_cpus(struct session *session, unsigned count);

struct core *session_get_core(struct session *session, unsigned index, struct error *error);

/* Assumes 4 GHz if the TSC frequency is unknown. */
uint64_t session_us_to_ticks(const struct session *session, uint64_t microseconds);
