#include "lib/text/tokenizer.h"

#include <stdlib.h>
#include <string.h>

#include "lib/text/typography.h"

/* Copies one token. Returns its unclosed quote character, or '\0'. */
static char copy_token(const char **cursor, const char *end, char **out)
{
    const char *start = *cursor;
    char quote = '\0';
    bool is_typographic = false;
    for (size_t length; *cursor < end && (quote || !get_whitespace_length(*cursor, end)); *cursor += length) {
        char found = get_ascii_quote(*cursor, end, &length);
        if (quote && found == quote && (is_typographic || length == 1)) {
            quote = '\0';
        } else if (!quote && found && (length == 1 || *cursor == start || (*cursor)[-1] == '=')) {
            quote = found;
            is_typographic = length > 1;
        } else {
            *out = (char *)memcpy(*out, *cursor, length) + length;
        }
    }
    *(*out)++ = '\0';
    return quote;
}

bool tokenize_line(struct token_list *tokens, const char *line, size_t length, struct error *error)
{
    *tokens = (struct token_list){};
    if (memchr(line, '\0', length))
        return error_set(error, "the line holds a NUL byte: save the file as UTF-8 or ASCII text");
    size_t max_tokens = length / 2 + 1;
    tokens->items = malloc(max_tokens * sizeof *tokens->items + length + 1);
    if (!tokens->items)
        return error_set(error, "out of memory");
    char *out = (char *)(tokens->items + max_tokens);
    for (const char *cursor = line, *end = line + length; cursor < end && *cursor != '#';) {
        if (get_whitespace_length(cursor, end)) {
            cursor += get_whitespace_length(cursor, end);
            continue;
        }
        char *token = tokens->items[tokens->count++] = out;
        char quote = copy_token(&cursor, end, &out);
        if (quote) {
            error_format_message(error, "the quote %c is never closed in '%.60s'", quote, token);
            free_token_list(tokens);
            return false;
        }
    }
    return true;
}

void free_token_list(struct token_list *tokens)
{
    free(tokens->items);
    *tokens = (struct token_list){};
}

char *quote_token(const char *token)
{
    static const char single_quote[] = "'\"'\"'";
    size_t length = strlen(token);
    bool is_plain = length != 0;
    for (const char *cursor = token; *cursor; cursor++)
        is_plain &= (uint8_t)*cursor <= INT8_MAX && !strchr(" \t'\"#", *cursor);
    if (is_plain)
        return strdup(token);
    char *quoted = malloc(length * strlen(single_quote) + sizeof "''");
    if (!quoted)
        return nullptr;
    char *out = stpcpy(quoted, "'");
    for (; *token; token++) {
        if (*token == '\'')
            out = stpcpy(out, single_quote);
        else
            *out++ = *token;
    }
    stpcpy(out, "'");
    return quoted;
}
