#include "bench/selftest/selection.h"

#include <string.h>

#include "bench/cli/suggestions.h"
#include "lib/text/string_utils.h"

static const char *get_check_name(size_t index)
{
    const struct selftest_check *check = get_next_check(nullptr);
    for (; check && index; index--)
        check = get_next_check(check);
    return check ? check->name : nullptr;
}

bool selftest_validate_patterns(const struct invocation *invocation, struct error *error)
{
    for (size_t i = 0; i < invocation->operand_count; i++) {
        bool has_match = false;
        REGISTRY_FOR_EACH (checks, struct selftest_check, slot)
            has_match |= string_matches_glob(invocation->operands[i], (*slot)->name);
        if (!has_match)
            return set_no_match_error(error, "check", invocation->operands[i], get_check_name,
                                      "'selftest' alone runs and names them all");
    }
    return true;
}

bool selftest_is_selected(const struct invocation *invocation, const struct selftest_check *check)
{
    for (size_t i = 0; i < invocation->operand_count; i++)
        if (string_matches_glob(invocation->operands[i], check->name))
            return true;
    return !invocation->operand_count;
}

static bool is_exact_count(const struct selftest_check *check)
{
    return check->disables == DISABLE_EVENT && check->expected_min == check->expected_max;
}

/* The exact count of instructions distinguishes a defective event from a defective counter. */
static bool depends_on_check(const struct selftest_check *check, const struct selftest_check *other)
{
    return other->stage == STAGE_PRESENCE ||
           (other->disables == DISABLE_USER_RDPMC && (check->requirements & REQUIRES_USER_RDPMC)) ||
           (is_exact_count(check) && is_exact_count(other) && strcmp(other->event, "instructions") == 0);
}

bool selftest_is_prerequisite(const struct invocation *invocation, const struct selftest_check *check)
{
    REGISTRY_FOR_EACH (checks, struct selftest_check, slot)
        if (depends_on_check(*slot, check) && selftest_is_selected(invocation, *slot))
            return true;
    return false;
}
