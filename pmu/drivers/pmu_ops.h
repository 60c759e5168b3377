/* The driver interface: one operations table for each hardware unit. Every function runs on the acquired CPU. */
#pragma once

#include "lib/text/error.h"
#include "pmu/cpu/msr.h"
#include "pmu/events/pass.h"

/* The global control MSR, and the values that start and stop the counters of a pass. */
struct global_ctrl {
    uint32_t msr; /* 0 if there is none. */
    uint64_t enable_value, disable_value;
};

struct active_counter {
    bool rejected; /* By the PMU or the hypervisor; the other counters still count. */
    uint32_t rdpmc_index;
    unsigned width;
};

/* The state of a started pass. The caller sets `pmu` and `pass`, and zeroes the rest. */
struct active_pass {
    const struct pmu *pmu;
    const struct pass *pass;
    struct active_counter counters[PASS_COUNTERS_MAX]; /* Indexed as pass->counters. */
    struct global_ctrl global_ctrl;
    const struct pmu_ops *msr_event_units[PASS_MSR_EVENTS_MAX]; /* Indexed as pass->msr_events. */
    bool msr_event_rejected[PASS_MSR_EVENTS_MAX];
    struct msr_journal journal, msr_event_journal;
};

enum counter_status {
    COUNTERS_OK,
    COUNTERS_OVERFLOWED,   /* A counter overflowed, and all have been restarted. */
    COUNTERS_REPROGRAMMED, /* Other code changed their configuration. */
};

struct counter_value {
    uint64_t value;
    unsigned width; /* The value wraps at this many bits. */
};

enum smi_source { SMI_SOURCE_NONE, SMI_SOURCE_MSR, SMI_SOURCE_COUNTER };

enum llc_event { LLC_REFERENCES, LLC_MISSES, LLC_LATENCY_SUM, LLC_LATENCY_REQUESTS, LLC_EVENT_COUNT };

/* The mean miss latency is latency_factor * LLC_LATENCY_SUM / LLC_LATENCY_REQUESTS, in latency_unit. */
struct llc_labels {
    const char *scope_name, *latency_unit;
    unsigned latency_factor;
};

/* A core unit counts pass->counters. Any other unit counts those of pass->msr_events that it accepts. */
struct pmu_ops {
    const char *name;
    enum pmu_scope scope;

    /* Records in `pmu` what the unit has. A core unit keeps only free counters that were seen to count. */
    void (*probe)(const struct cpu_identity *cpu, struct pmu *pmu);
    /* The mask of the unit's counters that events may use; 0 if the unit is absent. nullptr in msr_ops. */
    uint64_t (*get_constraints)(const struct pmu *pmu);
    /* Fails, and leaves `value` unchanged, if event `index` is absent or rejected or the read faults. */
    bool (*read)(const struct active_pass *active, size_t index, struct counter_value *value);

    /* Core units. `start` programs and enables the counters, and marks those that are rejected. */
    void (*start)(struct active_pass *active);
    /* The status since `start` or the last call, with the counters enabled. */
    enum counter_status (*check)(struct active_pass *active);
    /* Restores the registers that `start` changed. */
    void (*stop)(struct active_pass *active);

    /* Other units. `start_event` writes MSRs through `journal`, and fails if the event is rejected. */
    bool (*accepts_event)(const struct pmu *pmu, const struct msr_event *event);
    bool (*start_event)(const struct msr_event *event, struct msr_journal *journal);

    /* Core units that can count SMIs. With SMI_SOURCE_COUNTER, a counter has been appended to `pass`. */
    enum smi_source (*add_smi_event)(const struct pmu *pmu, struct pass *pass);
    uint64_t (*read_smi_count)(const struct active_pass *active);

    /* Core units: the unit that counts last-level cache events, or nullptr. That unit has add_llc_events, which fills
     * an empty pass in the order of enum llc_event and may omit the latency events. */
    const struct pmu_ops *llc_unit;
    bool (*add_llc_events)(const struct cpu_identity *cpu, const struct pmu *pmu, struct pass *pass,
                           struct llc_labels *labels, struct error *error);
};

extern const struct pmu_ops intel_core_ops, amd_core_ops, amd_l3_ops, rapl_ops, msr_ops;

/* The core unit that programs the counters of `cpu` through MSRs. */
const struct pmu_ops *get_native_core_ops(const struct cpu_identity *cpu);

/* Sets pmu->core_ops, and probes that unit and then all others. */
void pmu_probe_units(const struct pmu_ops *core_ops, const struct cpu_identity *cpu, struct pmu *pmu);

/* For the counters and the MSR events of the pass. */
void pmu_start_pass(struct active_pass *active);
void pmu_stop_pass(struct active_pass *active);
