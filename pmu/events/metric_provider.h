/* Link-time interface through which the event parser finds metrics: formulas over events, and events whose name
 * depends on the CPU. pmu/metrics implements it. */
#pragma once

#include "pmu/events/evlist.h"

size_t count_builtin_metrics(void);
const char *get_builtin_metric_name(size_t index);

enum lookup_result lookup_metric(const struct evlist *evlist, const char *name, struct parsed_metric *parsed,
                                 struct error *error);
