#include "lib/log/pager.h"

#include <stdlib.h>
#include <string.h>

static void show_lines(struct pager *pager, size_t count)
{
    for (; count && pager->shown_count < pager->line_count; count--, pager->shown_count++) {
        const char *entry = pager->lines + pager->shown_size;
        pager->write_line((enum display_style)entry[0], entry + 1);
        pager->shown_size += strlen(entry + 1) + 2;
    }
}

static bool store_line(struct pager *pager, enum display_style style, const char *line)
{
    size_t size = pager->size + strlen(line) + 2;
    if (size > pager->capacity) {
        char *lines = size <= PAGER_SIZE_MAX ? realloc(pager->lines, MIN(2 * size, PAGER_SIZE_MAX)) : nullptr;
        if (!lines)
            return false;
        pager->lines = lines;
        pager->capacity = MIN(2 * size, PAGER_SIZE_MAX);
    }
    pager->lines[pager->size] = (char)style;
    stpcpy(pager->lines + pager->size + 1, line);
    pager->size = size;
    pager->line_count++;
    return true;
}

void pager_add_line(struct pager *pager, enum display_style style, const char *line)
{
    if (pager->is_collecting && !store_line(pager, style, line)) {
        pager_stream_lines(pager);
        pager_free_lines(pager);
    }
    if (!pager->is_collecting)
        pager->write_line(style, line);
    else if (pager->is_streaming || style == DISPLAY_BAD)
        pager_stream_lines(pager);
    else if (pager->line_count <= pager->page_size)
        show_lines(pager, 1);
}

void pager_stream_lines(struct pager *pager)
{
    if (!pager->is_collecting)
        return;
    pager->is_streaming = true;
    show_lines(pager, SIZE_MAX);
}

void pager_end_input(struct pager *pager)
{
    if (pager->is_streaming && pager->line_count > pager->page_size)
        pager->shown_size = pager->shown_count = 0;
    pager->is_collecting = pager->is_streaming = false;
}

void pager_show_next_page(struct pager *pager)
{
    show_lines(pager, pager->page_size);
}

void pager_free_lines(struct pager *pager)
{
    free(pager->lines);
    *pager = (struct pager){ .write_line = pager->write_line, .page_size = pager->page_size };
}
