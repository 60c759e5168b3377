/* Detects a busy SMT sibling that is not under our control, as in a guest or beside other processes. A loop of NOPs
 * runs at the core's full width only while the other thread is idle. */
#pragma once

#include "bench/engine/window_run.h"

struct window emit_sibling_probe(struct emitter *emitter);

/* NOPs per cycle. `ticks` is without the empty window's, and `speed` is in core cycles per tick. */
double compute_nop_width(double ticks, double speed);

/* `best_width` is the highest that was measured reliably on this core. */
bool is_sibling_idle(double width, double known_width, double best_width);

/* Whether a kernel of `cycles` is a dependency chain that the sibling did not delay. `instruction_count` is 0 if
 * unknown. */
bool is_undelayed_chain(double cycles, double uncertainty, uint64_t instruction_count);
