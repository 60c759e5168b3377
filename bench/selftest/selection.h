/* The checks that the operands of `selftest` select: names with optional `*` and `?`. No operand selects all. */
#pragma once

#include "bench/cli/command.h"
#include "bench/selftest/check.h"

/* Fails with suggestions if an operand matches no check. */
[[nodiscard]] bool selftest_validate_patterns(const struct invocation *invocation, struct error *error);

bool selftest_is_selected(const struct invocation *invocation, const struct selftest_check *check);

/* Whether a selected check depends on the result of `check`. */
bool selftest_is_prerequisite(const struct invocation *invocation, const struct selftest_check *check);
