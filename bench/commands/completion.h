/* The candidates for the last word of a command line at the prompt. */
#pragma once

#include "bench/session/session.h"

struct completion {
    char **names; /* Sorted and unique, without the "--" of an option. */
    size_t count;
    const char *prefix;   /* The typed part of a name, which is a suffix of the line. */
    size_t common_length; /* Of the prefix that all names share, ignoring case. */
    bool is_list_item;    /* A comma or a modifier may follow, so no space is appended. */
};

/* `line` ends at the cursor. `core` determines the events, and may be nullptr. */
struct completion find_completions(const char *line, const struct core *core);
void free_completions(struct completion *completion);
