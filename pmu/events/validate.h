/* Checks that the probed PMU can count an event. Error messages give the cause and the remedy. */
#pragma once

#include "pmu/events/evlist.h"

/* `error` may be nullptr. */
[[nodiscard]] bool validate_event(const struct evlist *evlist, const struct hw_event *event, struct error *error);
[[nodiscard]] bool validate_parsed_metric(const struct evlist *evlist, const struct parsed_metric *parsed,
                                          struct error *error);

/* Why no counter works and what would fix it, or nullptr if one does. */
const char *pmu_get_unavailable_reason(const struct cpu_identity *cpu, const struct pmu *pmu);
