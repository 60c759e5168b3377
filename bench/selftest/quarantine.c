#include "bench/selftest/quarantine.h"

#include "lib/text/string_utils.h"

uint64_t get_counters_with_status(const struct check_result_set *result_set, enum check_status status)
{
    uint64_t counters = 0;
    for (unsigned counter = 0; counter < COUNTER_INDEX_COUNT; counter++)
        if (result_set->by_counter[counter].status == status)
            counters |= BIT(counter);
    return counters;
}

void name_list_add(char list[NAME_LIST_SIZE], const char *name)
{
    if (string_find_token(list, name) < 0)
        string_append_format(list, NAME_LIST_SIZE, "%s%s", *list ? " " : "", name);
}

static void disable_counters(struct pmu *pmu, uint64_t counters)
{
    pmu->selftest.disabled |= counters & pmu->state.usable;
    pmu->state.usable &= ~counters;
}

void selftest_disable_event(struct pmu *pmu, uint64_t config)
{
    if (pmu_is_event_disabled(pmu, config))
        return;
    if (pmu->selftest.disabled_event_count < ARRAY_LENGTH(pmu->selftest.disabled_events))
        pmu->selftest.disabled_events[pmu->selftest.disabled_event_count++] = config;
    else
        disable_counters(pmu, GENERAL_COUNTERS);
}

static void apply_event_results(struct selftest_state *state, struct pmu *pmu,
                                const struct check_result_set *result_set, const struct evlist *evlist)
{
    const struct selftest_check *check = result_set->check;
    uint64_t passed = get_counters_with_status(result_set, CHECK_PASSED),
             failed = get_counters_with_status(result_set, CHECK_FAILED);
    if (check->expected_min == check->expected_max) {
        state->exact_counters |= passed;
        state->inexact_counters |= failed;
    }
    if ((failed & GENERAL_COUNTERS) && !(passed & GENERAL_COUNTERS)) {
        for (size_t i = 0; i < evlist->event_count; i++)
            selftest_disable_event(pmu, evlist->events[i].config);
        disable_counters(pmu, failed & FIXED_COUNTERS);
    } else {
        disable_counters(pmu, failed);
    }
    if (passed)
        name_list_add(state->passed_events, check->event);
    else if (failed)
        name_list_add(state->failed_events, check->event);
}

void selftest_apply_results(struct selftest_state *state, struct pmu *pmu, const struct check_result_set *result_set,
                            const struct evlist *evlist)
{
    const struct selftest_check *check = result_set->check;
    uint64_t failed = get_counters_with_status(result_set, CHECK_FAILED);
    if (check->disables == DISABLE_EVENT) {
        apply_event_results(state, pmu, result_set, evlist);
    } else if (check->disables == DISABLE_COUNTER || check->disables == DISABLE_COUNTER_AND_CHECKS) {
        FOR_EACH_BIT (counter, failed)
            disable_counters(pmu, BIT(counter) | result_set->by_counter[counter].aliased_counters);
    } else if (failed) {
        name_list_add(state->failed_features, check->name);
        if (!(failed & pmu->state.usable)) /* The failing counters are already disabled. */
            return;
        pmu->caps.config_bits &= ~(check->disables == DISABLE_MODIFIERS ? check->parameter : 0);
        pmu->selftest.global_ctrl_disabled |= check->disables == DISABLE_GLOBAL_CTRL;
        pmu->selftest.global_status_disabled |= check->disables == DISABLE_GLOBAL_STATUS;
        state->user_rdpmc_failed |= check->disables == DISABLE_USER_RDPMC;
    }
}

/* Range checks cannot detect a small miscount. So a counter that failed every exact check is disabled, and if no
 * counter passed one, so are the counters that have no exact check. */
void selftest_finalize_state(const struct selftest_state *state, struct pmu *pmu)
{
    disable_counters(pmu, state->exact_counters || !state->inexact_counters
                              ? state->inexact_counters & ~state->exact_counters
                              : ALL_COUNTERS);
}
