/* An error message for the user, passed up to the caller that reports it. */
#pragma once

#include "lib/math/base.h"

struct error {
    char message[512];
};

PRINTF_LIKE(2) void error_format_message(struct error *error, const char *format, ...);

/* Evaluates to false, so that `return error_set(...)` sets the message and fails in one statement. */
#define error_set(...) (error_format_message(__VA_ARGS__), false)
