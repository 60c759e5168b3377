/* The summary's headline figures and first results. */
#pragma once

#include "lib/log/summary.h"

/* Takes a `result` or a `conclusion` record. */
void summary_add_measurement(struct summary_plan *plan, const struct record *record);

/* Formats the measured figures of line `index`, which may be none. Returns its label, or nullptr past the last line. */
const char *summary_format_figures(const struct summary_plan *plan, size_t index, char text[SUMMARY_TEXT_SIZE]);
