#include "tools/pmuboot/report/plots.h"

#include <stdlib.h>

#include "lib/log/display_number.h"
#include "lib/text/string_utils.h"
#include "tools/pmuboot/os/memory.h"
#include "tools/pmuboot/os/print_error.h"
#include "tools/pmuboot/report/escape.h"

enum { PLOTS_MAX = 200, PLOT_SERIES_MAX = 512 };

static struct plot *find_or_add_plot(struct plot_list *plots, enum plot_kind kind, const char *title,
                                     const char *x_label, const char *y_label)
{
    for (struct plot *plot = plots->items; plot && plot < plots->items + plots->count; plot++)
        if (plot->kind == kind && strcmp(plot->title, title) == 0 && strcmp(plot->x_label, x_label) == 0 &&
            strcmp(plot->y_label, y_label) == 0)
            return plot;
    if (plots->drawn_count + plots->count == PLOTS_MAX)
        return nullptr;
    plots->items = grow_array(plots->items, plots->count, sizeof *plots->items);
    plots->items[plots->count] = (struct plot){
        .kind = kind, .title = xstrdup(title), .x_label = xstrdup(x_label), .y_label = xstrdup(y_label)
    };
    return &plots->items[plots->count++];
}

/* Sets `truncated` and returns nullptr if `plot` is nullptr or already has PLOT_SERIES_MAX other series. */
static struct plot_point *add_plot_point(struct plot_list *plots, struct plot *plot, const char *series_name,
                                         struct plot_point point)
{
    size_t series = 0;
    while (plot && series < plot->series_count && strcmp(plot->series_names[series], series_name) != 0)
        series++;
    if (!plot || series == PLOT_SERIES_MAX) {
        plots->truncated = true;
        return nullptr;
    }
    if (series == plot->series_count) {
        plot->series_names = grow_array(plot->series_names, series, sizeof *plot->series_names);
        plot->series_names[plot->series_count++] = xstrdup(series_name);
    }
    plot->points = grow_array(plot->points, plot->point_count, sizeof *plot->points);
    point.series_index = series;
    plot->points[plot->point_count] = point;
    return &plot->points[plot->point_count++];
}

/* A `freq` record has no timestamp, so x is one more than that of the previous point of its CPU. */
static void add_frequency_point(struct plot_list *plots, const struct record *record, double mhz)
{
    char name[RECORD_STRING_MAX];
    (void)snprintf(name, sizeof name, "cpu %s", record_get_or_default(record, "cpu", "0"));
    struct plot *plot = find_or_add_plot(plots, PLOT_LINES, "frequency while busy", "interval", "MHz");
    struct plot_point *point = add_plot_point(plots, plot, name, (struct plot_point){ .y = mhz });
    if (!point)
        return;
    const struct plot_point *previous = point;
    while (previous > plot->points && previous[-1].series_index != point->series_index)
        previous--;
    point->x = previous > plot->points ? previous[-1].x + 1 : 1;
}

/* Formats the value of `key`, followed by the CPU unless that is 0, and by a remote node. */
static const char *format_series_name(char name[RECORD_STRING_MAX], const struct record *record, const char *key)
{
    const char *cpu = record_get_or_default(record, "cpu", "0");
    (void)snprintf(name, RECORD_STRING_MAX, strcmp(cpu, "0") == 0 ? "%s" : "%s cpu %s",
                   record_get_or_default(record, key, ""), cpu);
    if (record_get_value(record, "remote"))
        string_append_format(name, RECORD_STRING_MAX, " node %s", record_get_or_default(record, "node", "?"));
    return name;
}

static void add_marker(struct plot *plot, const struct record *conclusion, const char *key)
{
    struct plot_marker marker = { .is_measured = strcmp(key, "value") == 0 };
    if (plot->marker_count == PLOT_MARKERS_MAX || !record_get_real(conclusion, key, &marker.x))
        return;
    /* A CPUID size that was measured too, or the same size from another core, adds nothing. */
    for (size_t i = 0; i < plot->marker_count; i++)
        if (plot->markers[i].x == marker.x)
            return;
    struct display_quantity size;
    display_format_quantity(&size, record_get_value(conclusion, key), "", plot->x_label);
    char label[RECORD_STRING_MAX];
    (void)snprintf(label, sizeof label, "%s%s %s %s", marker.is_measured ? "" : "CPUID ",
                   record_get_or_default(conclusion, "name", ""), size.value,
                   strcmp(plot->x_label, "bytes") == 0 ? size.unit : "");
    marker.label = xstrdup(label);
    plot->markers[plot->marker_count++] = marker;
}

/* A conclusion in the unit of its study's x axis is a cache size or the knee of a curve. */
static void add_markers(struct plot_list *plots, const struct record *conclusion)
{
    for (size_t i = 0; i < plots->count; i++) {
        struct plot *plot = &plots->items[i];
        if (plot->kind == PLOT_LINES && strcmp(plot->title, record_get_or_default(conclusion, "study", "")) == 0 &&
            strcmp(plot->x_label, record_get_or_default(conclusion, "unit", "")) == 0) {
            add_marker(plot, conclusion, "value");
            add_marker(plot, conclusion, "cpuid");
        }
    }
}

void plot_list_add_record(struct plot_list *plots, const struct record *record)
{
    char name[RECORD_STRING_MAX];
    double value, x, y;
    if (record_has_type(record, "freq") && record_get_real(record, "bzy_mhz", &value))
        add_frequency_point(plots, record, value);
    if (record_has_type(record, "conclusion"))
        add_markers(plots, record);
    if (!record_get_real(record, "value", &value))
        return;
    const char *study = record_get_or_default(record, "study", "");
    const char *event = record_get_or_default(record, "event", "");
    const char *unit = record_get_or_default(record, "unit", event);
    if (record_has_type(record, "point") && record_get_real(record, "x", &x)) {
        struct plot *plot =
            find_or_add_plot(plots, PLOT_LINES, study, record_get_or_default(record, "x_unit", ""), unit);
        add_plot_point(plots, plot, format_series_name(name, record, "series"),
                       (struct plot_point){ .x = x, .y = value });
    } else if (record_has_type(record, "result") && string_find_token(TOPDOWN_EVENTS, event) >= 0) {
        struct plot *plot = find_or_add_plot(plots, PLOT_STACKED_BARS, "top-down",
                                             record_get_or_default(record, "unit", "share of slots"), "");
        add_plot_point(plots, plot, format_series_name(name, record, "kernel"),
                       (struct plot_point){ .x = string_find_token(TOPDOWN_EVENTS, event), .y = value });
    } else if (record_has_type(record, "pair") && record_get_real(record, "to", &x) &&
               record_get_real(record, "from", &y)) {
        add_plot_point(plots, find_or_add_plot(plots, PLOT_HEAT_MAP, study, "", unit), "",
                       (struct plot_point){ .x = x, .y = y, .z = value });
    }
}

static void free_plot(struct plot *plot)
{
    for (size_t i = 0; i < plot->series_count; i++)
        free(plot->series_names[i]);
    for (size_t i = 0; i < plot->marker_count; i++)
        free(plot->markers[i].label);
    free(plot->series_names);
    free(plot->points);
    free(plot->title);
    free(plot->x_label);
    free(plot->y_label);
}

/* One or two points show no shape; the table below the plots has their values. */
static bool has_enough_points(const struct plot *plot)
{
    enum { POINTS_MIN = 3 };
    size_t point_counts[PLOT_SERIES_MAX] = {};
    for (size_t i = 0; i < plot->point_count; i++)
        if (++point_counts[plot->points[i].series_index] == POINTS_MIN)
            return true;
    return plot->kind == PLOT_STACKED_BARS;
}

/* A bandwidth study finds no sizes itself, so its plot gets the cache sizes of the latency study. */
static void copy_cache_markers(const struct plot_list *plots, struct plot *plot)
{
    if (plot->marker_count || !strstr(plot->title, "bandwidth") || strcmp(plot->x_label, "bytes") != 0)
        return;
    for (const struct plot *source = plots->items; source < plots->items + plots->count; source++) {
        for (size_t i = 0; strcmp(source->title, "load_latency_by_size") == 0 && i < source->marker_count &&
                           plot->marker_count < PLOT_MARKERS_MAX;
             i++) {
            plot->markers[plot->marker_count] = source->markers[i];
            plot->markers[plot->marker_count++].label = xstrdup(source->markers[i].label);
        }
    }
}

void plot_list_write_html(struct plot_list *plots, const char *pmu, FILE *output)
{
    struct error error = { "" };
    (void)fputs("<div class=\"plots\">\n", output);
    for (size_t i = 0; i < plots->count; i++)
        copy_cache_markers(plots, &plots->items[i]);
    for (size_t i = 0; i < plots->count; i++) {
        struct plot *plot = &plots->items[i];
        if (has_enough_points(plot)) {
            write_markup(output, "<figure><figcaption>$$</figcaption>\n", plot->title,
                         strcmp(pmu, "simulated") == 0 ? " (simulated)" : "");
            if (!gnuplot_render_svg(plot, ++plots->drawn_count, output, &error))
                write_markup(output, "<p class=\"warning\">No plot: $.</p>", error.message);
            (void)fputs("</figure>\n", output);
        }
        free_plot(plot);
    }
    (void)fputs("</div>\n", output);
    if (*error.message)
        print_error("the page lacks a plot: %s", error.message);
    if (plots->truncated)
        (void)fprintf(output, "<p class=\"warning\">Only the first %d plots, of %d series each, are drawn.</p>\n",
                      PLOTS_MAX, PLOT_SERIES_MAX);
    free(plots->items);
    *plots = (struct plot_list){ .drawn_count = plots->drawn_count };
}
