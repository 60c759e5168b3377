/* Restricts a plan to counts that are identical on every real CPU, for the simulator fallback of --on auto. */
#pragma once

#include "tools/pmuboot/image/payload.h"
#include "tools/pmuboot/image/plan_lines.h"

/* Writes the restricted plan to `filtered`, an empty payload, and adds an error to `plan_errors` for each item removed.
 * Line numbers are preserved. */
[[nodiscard]] bool simulator_filter_plan(const struct payload *payload, struct payload *filtered,
                                         struct plan_error_list *plan_errors, struct error *error);
