/* Collects a boot's plottable records: sweeps, top-down fractions, frequencies and core-to-core latencies. */
#pragma once

#include "lib/log/record.h"
#include "tools/pmuboot/report/gnuplot.h"

/* Zero-initialize before use. */
struct plot_list {
    size_t count;
    struct plot *items;
    unsigned drawn_count; /* On the whole page. */
    bool truncated;       /* PLOTS_MAX or PLOT_SERIES_MAX was exceeded. */
};

void plot_list_add_record(struct plot_list *plots, const struct record *record);

/* Writes the plots as HTML and clears the list. */
void plot_list_write_html(struct plot_list *plots, const char *pmu, FILE *output);
