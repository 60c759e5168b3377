/* Parses a plan on Linux, before booting, and collects the errors of its lines. */
#pragma once

#include "bench/cli/command.h"

struct plan_line {
    unsigned number;
    const char *text; /* Not terminated. */
    size_t length;
    const struct invocation *invocation; /* nullptr for a blank line, a comment, or an invalid line. */
    const char *error_message;
};

/* Calls `visit` for each line, valid or not. Fails only if plan_open rejects the whole plan. */
[[nodiscard]] bool plan_for_each_line(const void *plan, size_t size, void (*visit)(void *, const struct plan_line *),
                                      void *context, struct error *error);

struct plan_error {
    unsigned line_number;
    char *event; /* Or nullptr. */
    char *message;
};

/* A zero-initialized list is empty. */
struct plan_error_list {
    struct plan_error *items;
    size_t count;
    bool is_strict; /* Also collects the syntax errors of config files, which otherwise fail only their own event. */
};

/* Copies the strings. */
void plan_errors_add(struct plan_error_list *plan_errors, unsigned line, const char *event, const char *message);
void plan_errors_free(struct plan_error_list *plan_errors);
