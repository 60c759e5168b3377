/* Renders a plot with gnuplot. No string from a log enters the script: labels are placeholders, replaced in the SVG. */
#pragma once

#include <stdio.h>

#include "lib/text/error.h"

enum plot_kind {
    PLOT_LINES,        /* A line for each series. */
    PLOT_STACKED_BARS, /* A bar for each series; x is the top-down category and y its fraction. */
    PLOT_HEAT_MAP,     /* A square for each point and its mirror image, coloured by z. */
};

struct plot_point {
    size_t series_index;
    double x, y, z;
};

/* A labelled vertical line. */
struct plot_marker {
    double x;
    char *label;
    bool is_measured; /* Otherwise CPUID reports it. */
};

enum { PLOT_MARKERS_MAX = 16 };

struct plot {
    enum plot_kind kind;
    char *title, *x_label, *y_label;
    size_t series_count, point_count;
    char **series_names;
    struct plot_point *points;
    size_t marker_count;
    struct plot_marker markers[PLOT_MARKERS_MAX];
};

#define TOPDOWN_EVENTS "topdown-retiring topdown-bad-spec topdown-fe-bound topdown-be-bound"

/* Writes an <svg> element, or nothing on failure. `plot_id` must be unique on the page. */
[[nodiscard]] bool gnuplot_render_svg(const struct plot *plot, unsigned plot_id, FILE *output, struct error *error);
