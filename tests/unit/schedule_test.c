/* The scheduler against brute force, with an independent implementation of the constraints. */
#include "pmu/schedule/schedule.h"
#include "tests/support/cpus.h"
#include "tests/support/unit.h"

enum { EVENTS_MAX = 8 };

static bool can_assign_counters(const struct hw_event *events, unsigned members, uint64_t free_mask, bool has_exclusive)
{
    if (!members)
        return true;
    const struct hw_event *event = &events[find_first_bit(members)];
    uint64_t allowed =
        event->counter_mask & (has_exclusive && !(event->flags & EVENT_EXCLUSIVE) ? FIXED_COUNTERS : UINT64_MAX);
    FOR_EACH_BIT (counter, allowed) {
        uint64_t occupied_mask = (event->merged ? UINT64_C(3) : 1) << counter;
        if (!(occupied_mask & ~free_mask) &&
            can_assign_counters(events, members & (members - 1), free_mask & ~occupied_mask, has_exclusive))
            return true;
    }
    return false;
}

static bool fits_in_one_pass(const struct hw_event *events, unsigned members, uint64_t usable)
{
    unsigned exclusive_count = 0;
    uint64_t values = 0;
    FOR_EACH_BIT (i, members) {
        exclusive_count += (events[i].flags & EVENT_EXCLUSIVE) != 0;
        values |= events[i].extra_reg.msr ? BIT(events[i].extra_value) : 0;
    }
    return exclusive_count <= 1 && count_set_bits(values) <= 2 &&
           can_assign_counters(events, members, usable, exclusive_count);
}

/* The events in `group_mask` must be in one pass. */
static unsigned compute_min_pass_count(const struct hw_event *events, unsigned count, unsigned group_mask,
                                       uint64_t usable)
{
    unsigned best[1 << EVENTS_MAX] = {};
    bool fits[1 << EVENTS_MAX];
    for (unsigned set = 1; set < 1U << count; set++) {
        fits[set] = (!(set & group_mask) || !(group_mask & ~set)) && fits_in_one_pass(events, set, usable);
        best[set] = 100;
        for (unsigned pass = set; pass; pass = (pass - 1) & set)
            if (fits[pass])
                best[set] = MIN(best[set], 1 + best[set & ~pass]);
    }
    return best[(1U << count) - 1];
}

static struct hw_event generate_event(uint64_t *seed, unsigned index, uint64_t usable, bool amd)
{
    struct hw_event event = { .rings = RINGS_ALL, .config = 0x1b7 + (index << 24) };
    do {
        unsigned kind = test_random_generate_below(seed, 8);
        event.merged = amd && kind < 2;
        event.counter_mask = event.merged ? 0x15 : kind < 5 ? 0x3f : test_random_generate_below(seed, 64);
        event.flags = !amd && kind == 0 ? EVENT_EXCLUSIVE : 0;
        event.extra_reg = !amd && kind == 1 ? (struct extra_reg){ MSR_OFFCORE_RSP_0, 2, 4 } : (struct extra_reg){};
        event.extra_value = event.extra_reg.msr ? 1 + test_random_generate_below(seed, 4) : 0;
        if (!amd && kind >= 6)
            event.counter_mask |= BIT(FIRST_FIXED_COUNTER + test_random_generate_below(seed, 3));
    } while (!fits_in_one_pass(&event, 1, usable));
    return event;
}

/* Returns the mask of the events in `pass`. */
static unsigned check_pass(const struct pass *pass, const struct hw_event *events, uint64_t free_mask)
{
    unsigned members = 0, general = 0;
    bool has_exclusive = false;
    for (const struct counter_config *config = pass->counters; config < pass->counters + pass->counter_count;
         config++) {
        const struct hw_event *event = &events[config->event_index];
        uint64_t occupied_mask = (event->merged ? UINT64_C(3) : 1) << config->counter;
        assert_true(event->counter_mask & BIT(config->counter));
        assert_int_equal(occupied_mask & ~free_mask, 0);
        assert_int_equal(config->merged, event->merged);
        free_mask &= ~occupied_mask;
        members |= 1U << config->event_index;
        general += !counter_is_fixed(config->counter);
        has_exclusive |= event->flags & EVENT_EXCLUSIVE;
        assert_int_equal(config->extra_value, event->extra_value);
        assert_int_equal(!config->extra_msr, !event->extra_reg.msr);
        assert_int_equal(config->config, event->config + (config->extra_msr == MSR_OFFCORE_RSP_1 ? 4 : 0));
        for (const struct counter_config *other = pass->counters; other < config; other++)
            if (other->extra_msr == config->extra_msr)
                assert_int_equal(other->extra_value, config->extra_value);
    }
    if (has_exclusive)
        assert_int_equal(general, 1);
    return members;
}

static void small_schedules_are_valid_and_minimal(void **)
{
    uint64_t seed = 4;
    unsigned multi_pass_count = 0;
    for (unsigned iteration = 0; iteration < 3000; iteration++) {
        bool amd = iteration % 3 == 0;
        struct test_cpu core =
            amd ? test_cpu_create_amd(SIGNATURE_ZEN4) : test_cpu_create_intel(SIGNATURE_SKYLAKE, 2 + iteration % 4);
        core.pmu.state.usable &= ~BIT(test_random_generate_below(&seed, 40)); /* Disables at most one counter. */
        struct evlist evlist = create_evlist(&core.cpu, &core.pmu, RINGS_KERNEL);
        struct hw_event events[EVENTS_MAX];
        struct error error;
        unsigned count = 1 + test_random_generate_below(&seed, EVENTS_MAX);
        for (unsigned i = 0; i < count; i++) {
            struct parsed_metric parsed;
            *init_single_event_metric(&parsed, nullptr) = events[i] =
                generate_event(&seed, i, core.pmu.state.usable, amd);
            assert_true(evlist_add_metric(&evlist, "event", &parsed, &error));
            assert_null(evlist.metrics[i].error_message);
        }
        unsigned group_mask = count > 2 && iteration % 2 && fits_in_one_pass(events, 3, core.pmu.state.usable) ? 3 : 0;
        FOR_EACH_BIT (i, group_mask)
            evlist.metrics[i].group_id = 1;

        struct event_schedule schedule;
        assert_true(schedule_events(&schedule, &evlist, &error));
        unsigned scheduled_mask = 0;
        for (size_t i = 0; i < schedule.pass_count; i++) {
            unsigned members = check_pass(&schedule.passes[i], events, core.pmu.state.usable);
            assert_int_equal(scheduled_mask & members, 0);
            assert_true((!(members & group_mask) || !(group_mask & ~members)));
            scheduled_mask |= members;
        }
        assert_int_equal(scheduled_mask, make_low_mask(count));
        assert_int_equal(schedule.pass_count, compute_min_pass_count(events, count, group_mask, core.pmu.state.usable));
        multi_pass_count += schedule.pass_count > 1;
        free_event_schedule(&schedule);
        free_evlist(&evlist);
    }
    assert_in_range(multi_pass_count, 1001, SIZE_MAX);
}

static void test_reject_only_the_oversized_group(void **)
{
    struct test_cpu core = test_cpu_create_intel(SIGNATURE_SKYLAKE, 2);
    struct evlist evlist = create_evlist(&core.cpu, &core.pmu, RINGS_KERNEL);
    struct event_schedule schedule;
    struct error error;
    assert_true(evlist_parse_events(&evlist, "{r1,r2,r3},instructions,cycles,r4,r5", &error));
    assert_true(schedule_events(&schedule, &evlist, &error));
    for (size_t i = 0; i < evlist.metric_count; i++)
        assert_int_equal(evlist.metrics[i].error_message != nullptr, i < 3);
    assert_int_equal(schedule.pass_count, 1);
    assert_int_equal(schedule.passes[0].counter_count, 4);
    free_event_schedule(&schedule);
    free_evlist(&evlist);
}

static size_t count_passes(const struct test_cpu *core, const char *events)
{
    struct evlist evlist = create_evlist(&core->cpu, &core->pmu, RINGS_KERNEL);
    struct event_schedule schedule;
    struct error error;
    assert_true(evlist_parse_events(&evlist, events, &error));
    assert_true(schedule_events(&schedule, &evlist, &error));
    size_t pass_count = evlist.metrics[0].error_message ? 0 : schedule.pass_count;
    free_event_schedule(&schedule);
    free_evlist(&evlist);
    return pass_count;
}

static void a_merged_event_costs_three_counters_under_kvm(void **)
{
    struct test_cpu core = test_cpu_create_amd(SIGNATURE_ZEN4);
    assert_int_equal(count_passes(&core, "flops,rc0,rc1,rc2,rc3"), 1);
    core.pmu.state.merge_needs_third_counter = true;
    assert_int_equal(count_passes(&core, "flops,rc0,rc1,rc2"), 1);
    assert_int_equal(count_passes(&core, "flops,rc0,rc1,rc2,rc3"), 2);

    struct pass pass = { .counter_count = 3, .counters = { { .merged = true }, { .counter = 2 }, { .counter = 3 } } };
    assert_int_equal(pass_get_free_counters(&pass, &core.pmu), BITS(5, 4));
    core.pmu.state.usable = BITS(4, 0);
    assert_int_equal(pass_get_free_counters(&pass, &core.pmu), 0);
    core.pmu.state.usable = BITS(1, 0);
    assert_int_equal(count_passes(&core, "flops"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_schedules_are_valid_and_minimal),
        cmocka_unit_test(test_reject_only_the_oversized_group),
        cmocka_unit_test(a_merged_event_costs_three_counters_under_kvm),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
