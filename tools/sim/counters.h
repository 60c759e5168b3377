/* Vendor-independent model of one core's counters. intel.c and amd.c implement the MSRs on top of it. */
#pragma once

#include "tools/sim/cpu_model.h"
#include "tools/sim/signals.h"

/* Fields that IA32_PERFEVTSELx and PERF_CTL have in common, then those of one vendor. */
#define SELECT_USR        FLAG(16)
#define SELECT_OS         FLAG(17)
#define SELECT_EDGE       FLAG(18)
#define SELECT_INT        FLAG(20)
#define SELECT_EN         FLAG(22)
#define SELECT_INV        FLAG(23)
#define SELECT_EQ         FLAG(36)
#define SELECT_GUEST_ONLY FLAG(40)
#define SELECT_HOST_ONLY  FLAG(41)

#define GLOBAL_METRICS         FLAG(48)
#define STATUS_FROZEN          FLAG(59)
#define DEBUGCTL_FREEZE_ON_PMI FLAG(12)
#define DEBUGCTL_FREEZE_IN_SMM FLAG(14)

enum sim_context { CONTEXT_USER = 1, CONTEXT_GUEST = 2, CONTEXT_SMM = 4 };

/* MSR_UNKNOWN passes the access to the next handler, and finally to QEMU. */
enum sim_msr_status { MSR_UNKNOWN, MSR_DONE, MSR_FAULT };

struct sim_msr_access {
    uint32_t address;
    bool write;
    uint64_t value;
};

struct sim_counter {
    uint64_t value;
    uint64_t select;         /* synthesized from IA32_FIXED_CTR_CTRL for a fixed counter */
    uint64_t signals;        /* mask of the signals that it sums */
    uint64_t remainder;      /* for defects that add a fraction of a count */
    bool condition;          /* in the last cycle, for edge detection */
    bool awaits_first_count; /* it has not counted since it was written or started */
};

struct sim_counters {
    const struct sim_cpu_model *model;
    const struct sim_options *options;
    uint64_t present, defects;
    struct sim_counter counter[SIM_COUNTER_COUNT];
    uint64_t global_ctrl, status, fixed_control, debug_control, tsx_force_abort;
    uint64_t metrics[4]; /* slots retiring, badly speculated, front-end and back-end bound */
    uint64_t merged;     /* AMD: even counters whose odd neighbour selects Merge */
    uint64_t unusable;   /* AMD: counters that need Merge and lack it */
    unsigned context;    /* enum sim_context */

    uint64_t running, starved;
    bool any_enabled;       /* a counter is enabled, even if not in this context */
    bool needs_cycle_steps; /* a running counter uses CMASK or EDGE */
    bool pmi_pending;
};

/* Tests the variable `counters` for an injected defect. */
#define HAS_DEFECT(name) (counters->defects & FLAG(DEFECT_##name))

void sim_counters_reset(struct sim_counters *counters, const struct sim_cpu_model *model,
                        const struct sim_options *options, unsigned cpu);

/* Recomputes `running` and `starved`. Call it after any change to the control registers or to `context`. */
void sim_counters_update(struct sim_counters *counters);

/* Adds `counts` to the running counters. It must cover a single cycle while `needs_cycle_steps` is set. */
void sim_counters_advance(struct sim_counters *counters, const uint64_t counts[SIGNAL_COUNT]);

/* KVM counts an instruction that it emulates in software, so even a starved counter of instructions gains 1. */
void sim_counters_count_emulated(struct sim_counters *counters);

/* Returns a lower bound on the cycles until the next overflow interrupt. */
uint64_t sim_counters_get_pmi_distance(const struct sim_counters *counters);

/* Returns false, and changes nothing, if the event is not modelled on counter `index`. */
bool sim_counters_select_event(struct sim_counters *counters, unsigned index, uint64_t select, unsigned code,
                               unsigned umask);
void sim_counters_write(struct sim_counters *counters, unsigned index, uint64_t value);
uint64_t sim_counters_read(const struct sim_counters *counters, unsigned index);
uint64_t sim_counters_get_width_mask(const struct sim_counters *counters, unsigned index);
void sim_counters_clear_status(struct sim_counters *counters, uint64_t bits);

/* Handles an access to a counter that does not exist. */
enum sim_msr_status sim_counters_access_absent(const struct sim_counters *counters, struct sim_msr_access *access);

/* Reads or writes a plain register. A write that changes a bit outside `writable` faults. */
enum sim_msr_status sim_msr_access_masked(struct sim_msr_access *access, uint64_t *storage, uint64_t writable);
enum sim_msr_status sim_msr_access_read_only(struct sim_msr_access *access, uint64_t value);

/* Each vendor's PMU MSRs, which fault on the other vendor's CPUs, and Intel's RDPMC. */
enum sim_msr_status sim_intel_access_msr(struct sim_counters *counters, struct sim_msr_access *access);
enum sim_msr_status sim_amd_access_msr(struct sim_counters *counters, struct sim_msr_access *access);
bool sim_intel_read_pmc(const struct sim_counters *counters, uint32_t index, uint64_t *value);

/* events.c: finds the signals that an event sums. Returns false if it is not modelled on general counter `counter`. */
bool sim_event_get_signals(enum sim_uarch uarch, unsigned counter, unsigned code, unsigned umask, uint64_t *signals);
