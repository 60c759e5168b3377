/* The error for a pattern that matches no name. */
#pragma once

#include "lib/text/error.h"

/* Suggests the names at the smallest edit distance from `pattern`, or else those that have it as a prefix, or else
 * gives `hint`. `get_name` returns nullptr past the last name. Returns false. */
bool set_no_match_error(struct error *error, const char *noun, const char *pattern,
                        const char *(*get_name)(size_t index), const char *hint);
