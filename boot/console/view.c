#include "boot/console/view.h"

#include <stdio.h>
#include <string.h>

#include "boot/console/screen.h"
#include "boot/console/serial.h"
#include "boot/console/serial_terminal.h"
#include "lib/log/pager.h"
#include "lib/log/status_line.h"

struct view {
    bool shows_text, shows_records;
    void (*write_string)(const char *string);
    void (*show_status)(const char *line);
    enum display_style style;
    struct pager pager;
    struct display display;
};

static struct view views[2];
static struct status_line status;

#define FOR_EACH_VIEW(view) for (struct view *view = views; (view) < views + ARRAY_LENGTH(views); (view)++)

static void set_view_style(void *view, enum display_style style)
{
    ((struct view *)view)->style = style;
}

static void print_view_line(void *context, const char *line)
{
    struct view *view = context;
    char text[DISPLAY_WIDTH_MAX + 1];
    (void)snprintf(text, sizeof text, "%s", line);
    mask_record_markers(text);
    pager_add_line(&view->pager, view->style, text);
}

static void configure_view(struct view *view, struct text_size size)
{
    enum { PROMPT_ROWS = 2 }; /* The command and the next prompt. */
    view->pager.page_size = size.rows - PROMPT_ROWS;
    view->display.print_line = print_view_line;
    view->display.set_style = set_view_style;
    view->display.context = view;
    view->display.width = MIN(size.columns - 1, DISPLAY_WIDTH_MAX);
}

void views_update_devices(void)
{
    struct view *screen = &views[0], *serial = &views[1];
    struct text_size size = screen_get_size();
    screen->shows_text = screen->shows_records = size.rows > 0;
    screen->write_string = screen_write_string;
    screen->show_status = screen_show_status;
    screen->pager.write_line = screen_write_line;
    if (size.rows)
        configure_view(screen, size);

    const struct serial_device *port = serial_get_device();
    serial->shows_records = port->source && !port->is_con_out && !port->is_raw;
    serial->shows_text = serial->shows_records || port->is_raw;
    serial->write_string = serial_terminal_write_string;
    serial->show_status = serial_terminal_show_status;
    serial->pager.write_line = serial_terminal_write_line;
    configure_view(serial, (struct text_size){ 80, 24 });
}

void views_show_record(const struct record *record)
{
    bool has_new_status = status_line_update(&status, record);
    FOR_EACH_VIEW(view)
    {
        if (view->shows_records && !record_has_type(record, "progress"))
            display_record(&view->display, record);
        if (view->shows_records && has_new_status)
            view->show_status(status.text);
    }
}

bool views_has_shown_summary(void)
{
    FOR_EACH_VIEW(view)
    if (view->shows_records && summary_is_due(&view->display.summary))
        return true;
    return false;
}

void views_flush_rows(void)
{
    FOR_EACH_VIEW(view)
    if (view->shows_records)
        display_reset_heading(&view->display);
}

void views_print_lines(const char *string)
{
    views_flush_rows();
    for (size_t length; *string; string += length + (string[length] == '\n')) {
        char line[DISPLAY_WIDTH_MAX + 1];
        length = MIN(strcspn(string, "\n"), DISPLAY_WIDTH_MAX);
        (void)snprintf(line, sizeof line, "%.*s", (int)length, string);
        FOR_EACH_VIEW(view)
        if (view->shows_text)
            print_view_line(view, line);
    }
}

void views_begin_paging(void)
{
    views_free_lines();
    FOR_EACH_VIEW(view)
    view->pager.is_collecting = view->shows_records;
}

void views_stream_lines(void)
{
    FOR_EACH_VIEW(view)
    pager_stream_lines(&view->pager);
}

void views_end_paging(void)
{
    FOR_EACH_VIEW(view)
    pager_end_input(&view->pager);
}

void views_show_next_page(void)
{
    FOR_EACH_VIEW(view)
    if (view->shows_records)
        pager_show_next_page(&view->pager);
}

bool views_show_paging_hint(size_t column)
{
    bool has_lines = false;
    FOR_EACH_VIEW(view)
    {
        size_t count = view->pager.line_count - view->pager.shown_count;
        if (!count || !view->shows_records)
            continue;
        char hint[DISPLAY_SCREEN_WIDTH + 1];
        (void)snprintf(hint, sizeof hint,
                       view->pager.shown_count ? "%*s  -- %zu more line%s: Space shows the next page --\r"
                                               : "%*s  -- %zu line%s: Space shows the first page --\r",
                       (int)column, "", count, count == 1 ? "" : "s");
        view->write_string(hint);
        has_lines = true;
    }
    return has_lines;
}

void views_free_lines(void)
{
    FOR_EACH_VIEW(view)
    pager_free_lines(&view->pager);
}
