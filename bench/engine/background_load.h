/* A built-in kernel that keeps a core busy, and is not measured. */
#pragma once

#include "bench/engine/window.h"

struct background_load {
    unsigned cpu;
    struct memory_region code_space, scratch;
    struct window_plan plan;
    struct window window;
    uint64_t call_ticks; /* The target duration of one call. */
    volatile bool started;
    struct call_result last_result; /* Of the last call. */
};

/* Maps an empty `buffer` if the kernel needs memory; loads may share it. Close the load after a failure too. */
[[nodiscard]] bool background_load_open(struct background_load *load, unsigned cpu, const struct kernel *kernel,
                                        struct memory_region *buffer, uint64_t ticks_per_microsecond,
                                        struct error *error);
void background_load_close(struct background_load *load);

/* On its acquired core: runs the kernel for about 100 us, or for one execution. Returns false after a fault. */
bool background_load_run_once(struct background_load *load);

/* Fails if it has faulted. */
[[nodiscard]] bool background_load_check(const struct background_load *load, struct error *error);

/* As platform_run_on_cpu, while `load` runs on its own core. `load` may be nullptr. */
[[nodiscard]] bool run_with_background_load(struct background_load *load, unsigned cpu, void (*work)(void *),
                                            void *argument, struct error *error);
