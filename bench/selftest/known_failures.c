#include "bench/selftest/known_failures.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/text/string_utils.h"
#include "lib/text/tokenizer.h"

static bool matches_failure(const char *pattern, const char *name)
{
    char check[CHECK_NAME_SIZE];
    (void)snprintf(check, sizeof check, "%.*s", (int)strcspn(name, "/"), name);
    return string_matches_glob(pattern, name) || string_matches_glob(pattern, check);
}

static bool matches_check(const char *pattern, const struct selftest_check *check)
{
    char name[CHECK_NAME_SIZE];
    FOR_EACH_BIT (counter, check->counters)
        if (string_matches_glob(pattern, format_check_name(check, counter, name)))
            return true;
    return string_matches_glob(pattern, check->name);
}

static bool matches_any_check(const char *pattern)
{
    REGISTRY_FOR_EACH (checks, struct selftest_check, slot)
        if (matches_check(pattern, *slot))
            return true;
    return false;
}

static bool add_pattern(struct known_failures *failures, const struct token_list *tokens, unsigned line,
                        struct error *error)
{
    const char *pattern = tokens->items[0];
    if (tokens->count > 1)
        return error_set(error, "expected one check name per line; a comment begins with #");
    if (strlen(pattern) >= CHECK_NAME_SIZE || !matches_any_check(pattern))
        return error_set(error, "'%.80s' names no check", pattern);
    if (failures->count == KNOWN_FAILURES_MAX)
        return error_set(error, "the limit is %d known failures", KNOWN_FAILURES_MAX);
    struct known_failure *item = &failures->items[failures->count++];
    memcpy(item->pattern, pattern, strlen(pattern) + 1);
    item->line = line;
    return true;
}

static bool add_line(struct known_failures *failures, const struct line_reader *line, struct error *error)
{
    struct token_list tokens;
    if (!tokenize_line(&tokens, line->text, line->length, error))
        return false;
    bool added = !tokens.count || add_pattern(failures, &tokens, line->line_number, error);
    free_token_list(&tokens);
    return added;
}

bool known_failures_parse(struct known_failures *failures, const void *bytes, size_t size, struct error *error)
{
    if (memchr(bytes, '\0', size))
        return error_set(error, "it holds NUL bytes, as UTF-16 does: save it as UTF-8 or ASCII text");
    *failures = (struct known_failures){ .items = calloc(KNOWN_FAILURES_MAX, sizeof *failures->items) };
    if (!failures->items)
        return error_set(error, "out of memory");
    for (struct line_reader line = create_line_reader(bytes, size); line_reader_read_line(&line);) {
        struct error cause;
        if (!add_line(failures, &line, &cause)) {
            known_failures_free(failures);
            return error_set(error, "line %u: %.400s", line.line_number, cause.message);
        }
    }
    return true;
}

void known_failures_free(struct known_failures *failures)
{
    free(failures->items);
    *failures = (struct known_failures){};
}

bool known_failures_match(struct known_failures *failures, const char *name)
{
    bool matched = false;
    for (size_t i = 0; i < failures->count; i++)
        if (matches_failure(failures->items[i].pattern, name))
            matched = failures->items[i].matched = true;
    return matched;
}

void known_failures_exempt_check(struct known_failures *failures, const struct selftest_check *check)
{
    for (size_t i = 0; i < failures->count; i++)
        failures->items[i].matched |= matches_check(failures->items[i].pattern, check);
}
