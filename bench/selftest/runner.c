#include "bench/selftest/runner.h"

#include <stdlib.h>

#include "bench/results/memory_node.h"
#include "bench/selftest/fixture.h"
#include "bench/selftest/selection.h"

enum { ATTEMPTS_MAX = 3 };

/* Each check runs on every core before the next one starts, so that cores can share its record. */
struct selftest_context {
    struct selftest_fixture fixture;
    struct selftest_log log;
    struct tested_core_list list;
    struct tested_core *current;
    uint64_t counters; /* The counters that the current check runs on. */
};

/* Releases the counters, and overrides the results if the fixture recorded an error or #UD. */
static void finish_attempt(struct selftest_fixture *fixture, uint64_t counters, struct check_result *results)
{
    fixture_release_counters(fixture);
    FOR_EACH_BIT (counter, fixture->first_error ? counters : 0)
        results[counter] =
            (struct check_result){ .status = CHECK_FAILED, .unmeasured = true, .detail = fixture->first_error };
    FOR_EACH_BIT (counter, fixture->lacks_instructions ? counters : 0)
        results[counter] = skip_check("CPUID enumerates instructions that raise #UD; this is not a counter failure");
    fixture->first_error = nullptr;
    fixture->lacks_instructions = false;
}

/* Runs the check on the counters in `pending`, and returns those that failed. */
static uint64_t run_attempt(struct selftest_context *context, uint64_t pending)
{
    struct selftest_fixture *fixture = &context->fixture;
    const struct selftest_check *check = fixture->check;
    struct check_result results[COUNTER_INDEX_COUNT];
    if (check->run_concurrent) {
        check->run_concurrent(fixture, context->counters, results);
        finish_attempt(fixture, pending, results);
    }
    FOR_EACH_BIT (counter, pending) {
        if (check->run) {
            results[counter] = check->run(fixture, counter);
            finish_attempt(fixture, BIT(counter), results);
        }
        context->current->results.by_counter[counter] = results[counter];
    }
    return get_counters_with_status(&context->current->results, CHECK_FAILED);
}

static void run_check_on_cpu(void *argument)
{
    struct selftest_context *context = argument;
    uint64_t pending = context->counters;
    for (unsigned attempts_left = context->fixture.check->retries_on_failure ? ATTEMPTS_MAX : 1;
         attempts_left && pending; attempts_left--)
        pending = run_attempt(context, pending);
}

/* Returns the counters that can count every event of `evlist`. */
static uint64_t get_event_counter_mask(const struct evlist *evlist, uint64_t working_counters)
{
    uint64_t counters = ALL_COUNTERS;
    for (size_t i = 0; i < evlist->event_count; i++) {
        const struct hw_event *event = &evlist->events[i];
        counters &= event->source == SOURCE_COUNTER ? event->counter_mask : 0;
        counters &= event->merged ? working_counters >> 1 : ALL_COUNTERS;
    }
    return counters;
}

static uint64_t choose_counters(const struct selftest_context *context, const struct selftest_check *check)
{
    uint64_t working_counters = context->fixture.working_counters, counters = working_counters & check->counters;
    if (!check->counters)
        return BIT(working_counters ? find_first_bit(working_counters) : 0);
    if (check->event)
        counters &= get_event_counter_mask(context->fixture.evlist, working_counters);
    const struct core *core = context->fixture.core;
    if (core->capabilities.has_ring0 || check->run_concurrent)
        return counters;
    /* Linux assigns a single event to the same hardware counter whichever is named, so one general counter is tested.
     * Counters that failed the probe stay in the set: they fail without being programmed. */
    uint64_t working = counters & (core->pmu.state.usable | core->pmu.selftest.disabled) & GENERAL_COUNTERS;
    return working ? (counters & ~working) | BIT(find_first_bit(working)) : counters;
}

static const char *get_skip_reason(const struct selftest_context *context, const struct selftest_check *check)
{
    const struct core *core = context->fixture.core;
    char missing[FEATURE_NAME_SIZE];
    if (check->stage != STAGE_PRESENCE && !context->fixture.working_counters)
        return "no counter works";
    if ((check->requirements & REQUIRES_RING_0) && !core->capabilities.has_ring0)
        return "needs ring 0";
    if ((check->requirements & REQUIRES_GLOBAL_CTRL) && !core->pmu.caps.has_global_ctrl)
        return "this PMU has no global control or status";
    if ((check->requirements & REQUIRES_USER_RDPMC) && context->current->state.user_rdpmc_failed)
        return "needs RDPMC to work in ring 3";
    if (check->required_features && !has_cpu_features(&core->features, check->required_features, missing))
        return "this CPU lacks the instructions";
    if (check->event && context->fixture.evlist->metrics[0].error_message)
        return "no such event is known for this CPU";
    return context->counters ? nullptr : "no working counter supports it";
}

static bool run_check(struct selftest_context *context, const struct selftest_check *check, struct error *error)
{
    struct selftest_fixture *fixture = &context->fixture;
    fixture->core = context->current->core;
    fixture->working_counters = context->current->working_counters;
    struct evlist evlist = create_evlist(&fixture->core->cpu, &context->current->unrestricted_pmu, RINGS_ALL);
    fixture->check = check;
    fixture->evlist = &evlist;
    context->current->results = (struct check_result_set){ .check = check };
    bool ok = !check->event || evlist_parse_events(&evlist, check->event, error);
    if (ok) {
        context->counters = choose_counters(context, check);
        const char *reason = get_skip_reason(context, check);
        if (reason)
            context->current->results.by_counter[0] = skip_check(reason);
        else
            ok = platform_run_on_cpu(fixture->core->index, run_check_on_cpu, context, error);
    }
    if (ok) {
        selftest_apply_results(&context->current->state, &fixture->core->pmu, &context->current->results, &evlist);
        if (check->disables == DISABLE_COUNTER_AND_CHECKS)
            context->current->working_counters &= ~get_counters_with_status(&context->current->results, CHECK_FAILED);
    }
    free_evlist(&evlist);
    return ok;
}

/* Removes from the list each core that cannot run the check. Returns whether the check failed on any other. */
static bool run_check_on_cores(struct selftest_context *context, const struct selftest_check *check)
{
    struct tested_core_list *list = &context->list;
    bool has_failure = false;
    for (size_t i = 0; i < list->count;) {
        struct tested_core *core = context->current = &list->cores[i];
        struct error error;
        if (run_check(context, check, &error)) {
            has_failure |= get_counters_with_status(&core->results, CHECK_FAILED) != 0;
            i++;
        } else {
            log_error(context->log.log, nullptr, "%s, on CPU %u: %s", check->name, core->core->index, error.message);
            memmove(core, core + 1, (--list->count - i) * sizeof *core);
        }
    }
    return has_failure;
}

/* A prerequisite that is not selected is logged only if it fails. */
static bool run_checks(struct selftest_context *context, const struct invocation *invocation, struct error *error)
{
    for (const struct selftest_check *check = get_next_check(nullptr); check; check = get_next_check(check)) {
        if (platform_is_cancelled())
            return error_set(error, "the self-test was stopped before its verdict");
        bool is_selected = selftest_is_selected(invocation, check);
        bool has_failure =
            (is_selected || selftest_is_prerequisite(invocation, check)) && run_check_on_cores(context, check);
        if (is_selected || has_failure) {
            selftest_log_check(&context->log, &context->list);
        } else {
            context->log.unselected_count++;
            known_failures_exempt_check(context->log.known_failures, check);
        }
    }
    for (size_t i = 0; i < context->list.count; i++)
        selftest_finalize_state(&context->list.cores[i].state, &context->list.cores[i].core->pmu);
    selftest_log_verdicts(&context->log, &context->list);
    return true;
}

static void init_tested_core(struct tested_core *tested, struct core *core)
{
    tested->core = core;
    tested->working_counters = core->pmu.caps.enumerated & ~core->pmu.state.reserved;
    tested->unrestricted_pmu = core->pmu;
    tested->unrestricted_pmu.state.usable = tested->working_counters;
    tested->unrestricted_pmu.selftest.disabled = tested->unrestricted_pmu.selftest.disabled_event_count = 0;
}

bool selftest_run(struct session *session, const struct invocation *invocation, const struct cpu_list *cpus,
                  struct selftest_log log, struct error *error)
{
    struct selftest_context *context = calloc(1, sizeof *context);
    struct tested_core *cores = calloc(cpus->count, sizeof *cores);
    bool ok = context && cores;
    if (ok) {
        for (size_t i = 0; i < cpus->count; i++)
            init_tested_core(&cores[i], cpus->cores[i]);
        context->log = log;
        context->list = (struct tested_core_list){ cpus->count, cores };
        context->fixture.session = session;
        select_local_memory_node(session, cpus->cores[0]);
        ok = workspace_prepare(&context->fixture.workspace, 0, error) && run_checks(context, invocation, error);
        workspace_free(&context->fixture.workspace);
    } else {
        error_format_message(error, "out of memory");
    }
    free(cores);
    free(context);
    return ok;
}
