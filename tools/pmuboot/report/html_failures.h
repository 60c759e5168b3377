/* A boot's failed checks, errors and gaps, grouped by cause. */
#pragma once

#include <stdio.h>

#include "lib/log/record.h"

enum { FAILURE_GROUPS_MAX = 64 };

/* Zero-initialize before use. The last group takes every cause that has none. */
struct failure_list {
    size_t count;
    struct failure_group {
        char *cause;
        FILE *html;
        size_t failure_count;
    } groups[FAILURE_GROUPS_MAX + 1];
};

void failure_list_add_record(struct failure_list *failures, const struct record *record);

/* Writes the groups as HTML and clears the list. */
void failure_list_write_html(struct failure_list *failures, FILE *output);
