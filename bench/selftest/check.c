#include "bench/selftest/check.h"

#include <stdio.h>

static bool is_ordered_before(const struct selftest_check *a, const struct selftest_check *b)
{
    return a->stage != b->stage ? a->stage < b->stage : a->line < b->line;
}

const struct selftest_check *get_next_check(const struct selftest_check *check)
{
    const struct selftest_check *next = nullptr;
    REGISTRY_FOR_EACH (checks, struct selftest_check, slot)
        if ((!check || is_ordered_before(check, *slot)) && (!next || is_ordered_before(*slot, next)))
            next = *slot;
    return next;
}

const char *format_check_name(const struct selftest_check *check, unsigned counter, char name[CHECK_NAME_SIZE])
{
    char suffix[COUNTER_NAME_SIZE];
    (void)snprintf(name, CHECK_NAME_SIZE, check->counters ? "%s/%s" : "%s", check->name,
                   format_counter_name(counter, suffix));
    return name;
}
