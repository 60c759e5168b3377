/* The file of `selftest --expect`: one known failure per line, as CHECK (any counter) or CHECK/COUNTER, with optional
 * `*` and `?` wildcards. `#` starts a comment. */
#pragma once

#include "bench/selftest/check.h"
#include "lib/text/error.h"

enum { KNOWN_FAILURES_FILE_MAX = 64 * KIB, KNOWN_FAILURES_MAX = 1024 };

struct known_failure {
    char pattern[CHECK_NAME_SIZE];
    unsigned line;
    bool matched;
};

struct known_failures {
    size_t count;
    struct known_failure *items;
};

/* Rejects a line that matches no check. Call known_failures_free after a success. */
[[nodiscard]] bool known_failures_parse(struct known_failures *failures, const void *bytes, size_t size,
                                        struct error *error);
void known_failures_free(struct known_failures *failures);

/* Marks each pattern that matches the failure `name` (from format_check_name). Returns whether any does. */
bool known_failures_match(struct known_failures *failures, const char *name);

/* Marks the patterns of a check that is not selected, so that they are not reported as unexpected passes. */
void known_failures_exempt_check(struct known_failures *failures, const struct selftest_check *check);
