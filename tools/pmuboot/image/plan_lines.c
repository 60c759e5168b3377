#include "tools/pmuboot/image/plan_lines.h"

#include <stdlib.h>

#include "bench/cli/plan.h"
#include "tools/pmuboot/os/memory.h"

bool plan_for_each_line(const void *plan, size_t size, void (*visit)(void *, const struct plan_line *), void *context,
                        struct error *error)
{
    struct plan_reader reader;
    if (!plan_open(&reader, plan, size, error))
        return false;
    while (line_reader_read_line(&reader.line)) {
        struct plan_line line = { .number = reader.line.line_number,
                                  .text = reader.line.text,
                                  .length = reader.line.length };
        struct token_list tokens = {};
        struct invocation invocation = {};
        struct error line_error;
        if (!plan_split_line(line.text, line.length, &tokens, &line_error) ||
            (tokens.count && !invocation_parse(&invocation, tokens.items, tokens.count, &line_error)))
            line.error_message = line_error.message;
        else if (tokens.count)
            line.invocation = &invocation;
        visit(context, &line);
        invocation_free(&invocation);
        free_token_list(&tokens);
    }
    plan_close(&reader);
    return true;
}

void plan_errors_add(struct plan_error_list *plan_errors, unsigned line, const char *event, const char *message)
{
    plan_errors->items = grow_array(plan_errors->items, plan_errors->count, sizeof *plan_errors->items);
    plan_errors->items[plan_errors->count++] =
        (struct plan_error){ line, event ? xstrdup(event) : nullptr, xstrdup(message) };
}

void plan_errors_free(struct plan_error_list *plan_errors)
{
    for (size_t i = 0; i < plan_errors->count; i++) {

        free(plan_errors->items[i].event);
        free(plan_errors->items[i].message);
    }
    free(plan_errors->items);
    *plan_errors = (struct plan_error_list){};
}
