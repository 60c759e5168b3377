/* Describes why measured code stopped, and at which offset of the user's code. */
#pragma once

#include "bench/engine/window.h"

/* Whether the faulting address is outside both the window and the program. */
bool fault_is_outside_code(const struct kernel *kernel, const struct window *window, const struct call_result *result);

/* `window` is nullptr for a program that was called directly. */
void fault_describe(const struct kernel *kernel, const struct window *window, unsigned timeout_ms,
                    const struct call_result *result, struct error *error);
