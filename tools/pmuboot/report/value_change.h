/* Decides whether a value changed between two logs, and whether the change exceeds a limit. */
#pragma once

#include "tools/pmuboot/report/result_grid.h"

enum change_verdict { CHANGE_WITHIN_LIMIT, CHANGE_UNDECIDED, CHANGE_OVER_LIMIT };

struct value_change {
    double percent;      /* Of the old value; infinite if that is 0 and the new one is not. */
    double uncertainty;  /* Of the difference, in the values' unit. */
    bool is_significant; /* The difference exceeds the uncertainty. */
    bool core_types_differ;
    enum change_verdict verdict;
};

/* `unit` is empty for a count. */
struct value_change evaluate_value_change(const struct grid_cell *old, const struct grid_cell *new, const char *unit,
                                          double limit_percent);

/* Whether `unit` is that of a fixed-rate clock, whose count for the same work depends on the core's frequency. */
bool is_time_unit(const char *unit);
