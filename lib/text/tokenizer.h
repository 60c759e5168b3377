/* Splits a command line at whitespace outside '...' and "...". A token that begins with # starts a comment. A
 * backslash is an ordinary character, because paths on the boot volume contain it. Unicode spaces are whitespace. A
 * typographic quote opens only at the start of a token or after =, because elsewhere it may be an apostrophe. */
#pragma once

#include "lib/text/error.h"

struct token_list {
    size_t count;
    char **items; /* One allocation, which includes the strings. */
};

[[nodiscard]] bool tokenize_line(struct token_list *tokens, const char *line, size_t length, struct error *error);
void free_token_list(struct token_list *tokens);

/* Quotes `token` (no line ending allowed) for tokenize_line. Returns a string from malloc, or nullptr. */
char *quote_token(const char *token);
