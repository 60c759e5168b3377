/* The interval loop of `freq` and `llc`: reads counters on idle or loaded CPUs. */
#pragma once

#include "bench/cli/command.h"
#include "bench/engine/window_run.h"
#include "bench/platform/os_clocks.h"
#include "bench/session/cpu_list.h"

enum { SNAPSHOT_VALUE_COUNT = 8 };

/* One CPU's counter values at an interval boundary. */
struct monitor_snapshot {
    uint64_t tsc;
    struct counter_value values[SNAPSHOT_VALUE_COUNT]; /* A width of 0 marks a value that was not read. */
    bool has_thermal;
    struct thermal_reading thermal;
};

struct monitor_state {
    struct core *core;
    const void *settings; /* Command-specific. */
    struct counting_context counting;
    int handles[OS_CLOCK_HANDLE_COUNT]; /* For os_clock_ops. */
    struct llc_labels llc_labels;
};

struct monitor_interval {
    const struct monitor_state *state;
    const struct monitor_snapshot *before, *after;
    uint64_t number; /* From 1. */
    double seconds;
};

struct monitor_ops {
    /* Optional. If `earlier` reads the same counters as `core`, then `core` only runs the load. */
    bool (*shares_counters)(const struct core *earlier, const struct core *core);

    /* These three run on the acquired CPU. `close` is called only after `open` has succeeded. */
    bool (*open)(struct monitor_state *state, struct error *error);
    void (*read)(struct monitor_state *state, struct monitor_snapshot *snapshot);
    void (*close)(struct monitor_state *state);

    /* Logs one interval of all monitored CPUs. */
    bool (*report)(struct session *session, const struct monitor_interval *intervals, size_t count,
                   struct error *error);
};

[[nodiscard]] bool monitor_validate_options(const struct invocation *invocation, struct error *error);
[[nodiscard]] bool monitor_run(const struct monitor_ops *monitor, const void *settings, struct session *session,
                               const struct invocation *invocation, const struct cpu_list *list, struct error *error);

/* The increase of value `index`, modulo its width. Fails unless both snapshots have the value. */
[[nodiscard]] bool interval_get_delta(const struct monitor_interval *interval, unsigned index, double *delta);

/* Initializes a record with the CPU and interval number. A nullptr `core` gives "all". */
void interval_begin_record(struct record *record, const char *type, const struct core *core,
                           const struct monitor_interval *interval);
