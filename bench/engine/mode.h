/* Measurement modes: how a sample executes the kernel, and what that implies for the engine and the results. */
#pragma once

#include "bench/engine/measurement_config.h"
#include "pmu/drivers/pmu_ops.h"

enum measurement_mode_id { MODE_REPEATED, MODE_STATEFUL, MODE_CONSUMES_SETUP, MODE_COLD, MODE_RANGE, MODE_COUNT };

struct measurement_mode {
    bool executes_once;             /* One execution per sample: no copies and no loop. */
    bool allows_warm_up_run;        /* The window may run twice in one call, and may enter the body by a jump. */
    bool uses_range_views;          /* Only part of the kernel is counted: see range.h. */
    enum ring_filter counter_rings; /* Replaces the ring filter of every counter; 0 keeps it. */
    unsigned helper_ring;           /* The ring of windows that hold no kernel code; 0 for the configured ring. */
    const char *tsc_error;          /* Why TSC-based events are unavailable, or nullptr. */
    const char *note;               /* Logged after the kernel's name, or nullptr. */
};

extern const struct measurement_mode measurement_modes[MODE_COUNT];

/* Calibration may later replace MODE_REPEATED by MODE_CONSUMES_SETUP. */
const struct measurement_mode *select_measurement_mode(const struct measurement_config *config, bool is_stateful);
