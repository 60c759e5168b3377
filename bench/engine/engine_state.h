/* What the engine keeps in a session from one kernel to the next. */
#pragma once

#include "bench/engine/cycle_estimate.h"
#include "bench/session/session.h"

struct engine_cpu_state {
    enum window_kind preferred_window; /* WINDOW_AUTO until the kinds have been compared. */
    struct cycle_calibration cycle_calibration;
    uint64_t next_long_wait_tsc; /* Until then, a pass waits only briefly for an idle sibling. */
};

struct engine_state {
    struct workspace workspace;
    struct engine_cpu_state cpus[]; /* Indexed by core->index. */
};

/* Allocates the state on first use. Returns nullptr if that fails. */
struct engine_state *engine_get_state(struct session *session);
