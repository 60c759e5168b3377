#include "tools/pmuboot/report/gnuplot.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/pmuboot/os/files.h"
#include "tools/pmuboot/os/memory.h"
#include "tools/pmuboot/os/process.h"
#include "tools/pmuboot/os/spool.h"
#include "tools/pmuboot/report/escape.h"

enum { X_LABEL, Y_LABEL, FIRST_SERIES };
constexpr int PLOT_WIDTH = 480;
constexpr int PLOT_HEIGHT = 310;
constexpr int TICS_MAX = 7;

/* The Okabe-Ito palette, which colour-blind readers can distinguish. */
static const char *const series_colors[] = {
    "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#555555"
};

static const char *get_plot_label(const struct plot *plot, size_t label_index)
{
    if (label_index < FIRST_SERIES)
        return label_index == X_LABEL ? plot->x_label : plot->y_label;
    size_t index = label_index - FIRST_SERIES;
    if (index < plot->series_count)
        return plot->series_names[index];
    index -= plot->series_count;
    return index < plot->marker_count ? plot->markers[index].label : "";
}

/* Pads the placeholder to the label's length, because gnuplot reserves space by string length. */
static void write_label_placeholder(FILE *script, const struct plot *plot, size_t label_index)
{
    enum { LABEL_LENGTH_MAX = 40 };
    size_t length = strnlen(get_plot_label(plot, label_index), LABEL_LENGTH_MAX);
    (void)fputc('\'', script);
    for (size_t written = (size_t)fprintf(script, "~%zu", label_index); written < length; written++)
        (void)fputc('_', script);
    (void)fputc('\'', script);
}

static void set_label(FILE *script, const char *name, const struct plot *plot, size_t label_index)
{
    (void)fprintf(script, "set %s ", name);
    write_label_placeholder(script, plot, label_index);
    (void)fputc('\n', script);
}

/* Formats the tick labels explicitly, because gnuplot's rounding prints 1 Mi as 1023 ki. */
static void set_binary_axis(FILE *script, double x_min, double x_max)
{
    static const char *const prefixes[] = { "", " Ki", " Mi", " Gi", " Ti", " Pi", " Ei" };
    int first_power = (int)ceil(log2(fmax(x_min, 1)));
    int last_power = MAX((int)log2(x_max), first_power);
    int step = (last_power - first_power) / TICS_MAX + 1;
    (void)fputs("set logscale x 2\nset xtics (", script);
    for (int power = first_power; power <= last_power; power += step)
        (void)fprintf(script, "%s'%d%s' %.17g", power == first_power ? "" : ",", 1 << power % 10, prefixes[power / 10],
                      exp2(power));
    (void)fputs(")\n", script);
}

static double get_nearest_y(const struct plot *plot, double x)
{
    const struct plot_point *nearest = plot->points;
    for (const struct plot_point *point = plot->points; point < plot->points + plot->point_count; point++)
        nearest = fabs(point->x - x) < fabs(nearest->x - x) ? point : nearest;
    return nearest->y;
}

/* A label goes below the curve where that is above `y_middle`, and above it elsewhere. */
static void set_markers(FILE *script, const struct plot *plot, double x_min, double x_max, double y_middle)
{
    for (size_t i = 0; i < plot->marker_count; i++) {
        const struct plot_marker *marker = &plot->markers[i];
        const char *color = marker->is_measured ? "#b3261e" : "#5b6675";
        if (marker->x < x_min || marker->x > x_max)
            continue;
        (void)fprintf(script, "set arrow from %.17g, graph 0 to %.17g, graph 1 nohead dt %d lc '%s'\nset label ",
                      marker->x, marker->x, marker->is_measured ? 2 : 3, color);
        write_label_placeholder(script, plot, FIRST_SERIES + plot->series_count + i);
        (void)fprintf(script, " at %.17g, graph %s rotate offset %s,0 font ',12' tc '%s' front\n", marker->x,
                      get_nearest_y(plot, marker->x) > y_middle ? "0.02 left" : "0.99 right",
                      marker->is_measured ? "-0.7" : "0.9", color);
    }
}

static void plot_lines(FILE *script, const struct plot *plot)
{
    constexpr int LOGARITHMIC_RATIO = 100;
    constexpr int LOGARITHMIC_Y_RATIO = 40;
    constexpr int KEYS_MAX = 12;
    double x_min = INFINITY, x_max = -INFINITY, y_min = INFINITY, y_max = 0;
    for (const struct plot_point *point = plot->points; point < plot->points + plot->point_count; point++) {
        x_min = fmin(x_min, point->x);
        x_max = fmax(x_max, point->x);
        y_min = fmin(y_min, point->y);
        y_max = fmax(y_max, point->y);
    }
    if (x_min > 0 && x_max / x_min >= LOGARITHMIC_RATIO)
        set_binary_axis(script, x_min, x_max);
    else if (x_max - x_min < TICS_MAX && x_max - x_min >= 1)
        (void)fputs("set xtics 1\n", script);
    bool y_is_wide = y_min > 0 && y_max / y_min >= LOGARITHMIC_Y_RATIO;
    double y_axis_min = y_is_wide ? y_min / 2 : fmin(y_min, 0);
    if (y_is_wide)
        (void)fputs("set logscale y\n", script);
    double margin = x_min == x_max ? 1 : 0;
    (void)fprintf(script, "set xrange [%.17g:%.17g]\nset yrange [%.17g:%.17g]\nset grid lc '#cccccc'\nset key %s\n",
                  x_min - margin, x_max + margin, y_axis_min, y_max > 0 ? y_max * 1.1 : 1,
                  plot->series_count > 1 && plot->series_count <= KEYS_MAX ? "above" : "off");
    set_label(script, "xlabel", plot, X_LABEL);
    set_label(script, "ylabel", plot, Y_LABEL);
    set_markers(script, plot, x_min, x_max, y_is_wide ? sqrt(y_axis_min * y_max) : 0.65 * y_max);
    for (size_t series = 0; series < plot->series_count; series++) {
        (void)fprintf(script, "%s '-' with linespoints lw 2 pt 7 ps 0.4 lc '%s' title ", series ? "," : "plot",
                      series_colors[series % ARRAY_LENGTH(series_colors)]);
        write_label_placeholder(script, plot, FIRST_SERIES + series);
    }
    for (size_t series = 0; series < plot->series_count; series++) {
        for (const struct plot_point *point = plot->points; point < plot->points + plot->point_count; point++)
            if (point->series_index == series)
                (void)fprintf(script, "\n%.17g %.17g", point->x, point->y);
        (void)fputs("\ne", script);
    }
}

static void plot_stacked_bars(FILE *script, const struct plot *plot)
{
    static const char *const categories[] = { "retiring", "bad speculation", "front end", "back end" };
    double (*fractions)[ARRAY_LENGTH(categories)] = xzalloc(plot->series_count * sizeof *fractions);
    for (const struct plot_point *point = plot->points; point < plot->points + plot->point_count; point++)
        fractions[point->series_index][(size_t)point->x] = fmax(point->y, 0);
    set_label(script, "xlabel", plot, X_LABEL);
    (void)fprintf(script,
                  "set key at screen 0.5,0.99 center top horizontal maxcols 2 samplen 1\nset tmargin 3\n"
                  "set xrange [0:*]\nset yrange [%zu.5:0.5]\nset ytics scale 0 (",
                  plot->series_count);
    for (size_t series = 0; series < plot->series_count; series++) {
        write_label_placeholder(script, plot, FIRST_SERIES + series);
        (void)fprintf(script, " %zu%s", series + 1, series + 1 < plot->series_count ? "," : ")\n");
    }
    for (size_t category = 0; category < ARRAY_LENGTH(categories); category++)
        (void)fprintf(script, "%s '-' using 2:1:2:3:($1-0.35):($1+0.35) with boxxyerror lc '%s' title '%s'",
                      category ? "," : "plot", series_colors[(category + 2) % ARRAY_LENGTH(categories)],
                      categories[category]);
    for (size_t category = 0; category < ARRAY_LENGTH(categories); category++) {
        for (size_t series = 0; series < plot->series_count; series++) {
            double start = 0;
            for (size_t previous = 0; previous < category; previous++)
                start += fractions[series][previous];
            (void)fprintf(script, "\n%zu %g %g", series + 1, start, start + fractions[series][category]);
        }
        (void)fputs("\ne", script);
    }
    free(fractions);
}

static void plot_heat_map(FILE *script, const struct plot *plot)
{
    double max_cpu = 0, z_min = INFINITY, z_max = -INFINITY;
    for (const struct plot_point *point = plot->points; point < plot->points + plot->point_count; point++) {
        max_cpu = fmax(max_cpu, fmax(point->x, point->y));
        z_min = fmin(z_min, point->z);
        z_max = fmax(z_max, point->z);
    }
    double step = exp2(ceil(log2(fmax(max_cpu / 12, 1))));
    (void)fprintf(script,
                  "set size square\nset key off\nset xlabel 'to cpu'\nset ylabel 'from cpu'\n"
                  "set xrange [-0.5:%g]\nset yrange [%g:-0.5]\nset xtics %g\nset ytics %g\nset cbrange [%.17g:%.17g]\n"
                  "set palette defined (0 '#fde725', 1 '#21918c', 2 '#440154')\n",
                  max_cpu + 0.5, max_cpu + 0.5, step, step, z_min, z_max > z_min ? z_max : z_min + 1);
    set_label(script, "cblabel", plot, Y_LABEL);
    (void)fputs("plot '-' using 1:2:(0.5):(0.5):3 with boxxyerror lc palette", script);
    for (const struct plot_point *point = plot->points; point < plot->points + plot->point_count; point++)
        (void)fprintf(script, "\n%g %g %.17g\n%g %g %.17g", point->x, point->y, point->z, point->y, point->x, point->z);
    (void)fputs("\ne", script);
}

static bool run_gnuplot(const char *script, size_t size, FILE *svg, struct error *error)
{
    struct memory_file file;
    if (!memory_file_open(&file, script, size, error))
        return false;
    pid_t child =
        process_start((const char *[]){ "gnuplot", "--default-settings", file.path, nullptr }, fileno(svg), -1, error);
    int status = child < 0 ? -1 : process_wait(child);
    close(file.fd);
    if (child < 0)
        return error_set(error, "gnuplot cannot be run: install it, on Debian as gnuplot-nox");
    return status == 0 || error_set(error, "gnuplot exited with status %d", status);
}

/* Omits the XML prologue, and the <title> elements, which a browser would show as tooltips. */
static void copy_svg_with_labels(FILE *svg, const struct plot *plot, FILE *output)
{
    char *line = nullptr;
    size_t size = 0;
    bool started = false;
    while (getline(&line, &size, svg) > 0) {
        started |= strncmp(line, "<svg", strlen("<svg")) == 0;
        if (!started || strncmp(line, "<title>", strlen("<title>")) == 0)
            continue;
        char *cursor = line;
        for (char *placeholder; (placeholder = strchr(cursor, '~')); cursor += strspn(cursor, "_")) {
            write_span(output, cursor, placeholder);
            write_markup(output, "$", get_plot_label(plot, strtoul(placeholder + 1, &cursor, 10)));
        }
        (void)fputs(cursor, output);
    }
    free(line);
}

bool gnuplot_render_svg(const struct plot *plot, unsigned plot_id, FILE *output, struct error *error)
{
    static void (*const plot_functions[])(FILE *, const struct plot *) = { [PLOT_LINES] = plot_lines,
                                                                           [PLOT_STACKED_BARS] = plot_stacked_bars,
                                                                           [PLOT_HEAT_MAP] = plot_heat_map };
    enum { BAR_HEIGHT = 22, BAR_MARGINS = 170 };
    char *script_buffer;
    size_t size;
    FILE *script = check_allocation(open_memstream(&script_buffer, &size));
    FILE *svg = spool_open();
    (void)fprintf(script,
                  "set terminal svg size %d,%zu dynamic noenhanced font 'sans-serif,13' name 'figure%u'\n"
                  "set border 3 lc '#555555'\nset tics nomirror out\nset style fill solid noborder\n",
                  PLOT_WIDTH,
                  plot->kind == PLOT_STACKED_BARS ? BAR_MARGINS + BAR_HEIGHT * plot->series_count : PLOT_HEIGHT,
                  plot_id);
    plot_functions[plot->kind](script, plot);
    (void)fputc('\n', script);
    (void)check_allocation(fclose(script) == 0 ? script_buffer : nullptr);
    bool succeeded = run_gnuplot(script_buffer, size, svg, error);
    spool_rewind(svg);
    if (succeeded)
        copy_svg_with_labels(svg, plot, output);
    free(script_buffer);
    (void)fclose(svg);
    return succeeded;
}
