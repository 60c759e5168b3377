#include "bench/engine/mode.h"

const struct measurement_mode measurement_modes[MODE_COUNT] = {
    [MODE_REPEATED] = { .allows_warm_up_run = true },
    [MODE_STATEFUL] = { .executes_once = true, .allows_warm_up_run = true },
    [MODE_CONSUMES_SETUP] = { .executes_once = true,
                              .allows_warm_up_run = true,
                              .note = "runs once a sample, because a repeated execution may not take the same path as "
                                      "the first one after the setup; --unroll repeats it" },
    [MODE_COLD] = { .executes_once = true },
    [MODE_RANGE] = { .executes_once = true,
                     .uses_range_views = true,
                     .counter_rings = RINGS_USER,
                     .helper_ring = 3,
                     .tsc_error = "the TSC has no ring filter, so it cannot follow a range: count cycles" },
};

const struct measurement_mode *select_measurement_mode(const struct measurement_config *config, bool is_stateful)
{
    return &measurement_modes[config->range  ? MODE_RANGE
                              : config->cold ? MODE_COLD
                              : is_stateful  ? MODE_STATEFUL
                                             : MODE_REPEATED];
}
