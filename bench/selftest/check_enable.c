/* Checks of the enable bits, ring filters and event-select modifiers. */
#include "bench/selftest/fixture.h"
#include "pmu/cpu/pmu_registers.h"

#define CONTROL_CHECK(id, ...) CHECK(id, .stage = STAGE_CONTROL, __VA_ARGS__)

static struct check_result expect_no_increment(struct selftest_fixture *fixture, unsigned counter)
{
    uint64_t before = fixture_read_counter(fixture, counter);
    fixture_run_workload(fixture, counter);
    return check_is_equal(0, fixture_read_counter(fixture, counter) - before);
}

static struct check_result check_stopped_counter(struct selftest_fixture *fixture, unsigned counter)
{
    fixture_program_defaults(fixture, BIT(counter));
    fixture_stop_counter(fixture, counter);
    return expect_no_increment(fixture, counter);
}

CONTROL_CHECK(creep, .name = "no-creep", .counters = ALL_COUNTERS, .requirements = REQUIRES_RING_0,
              .run = check_stopped_counter,
              .failure_message = "The counter increments although its control is clear. Firmware or the hypervisor may "
                                 "be using it: turn off the firmware's power and utilisation monitoring");

static struct check_result check_enable_bit(struct selftest_fixture *fixture, unsigned counter)
{
    fixture_program_defaults(fixture, BIT(counter));
    fixture_clear_control(fixture, counter, EVTSEL_EN);
    return expect_no_increment(fixture, counter);
}

/* A fixed counter has no enable bit, only ring bits, which no-creep and ring-filter-* cover. */
CONTROL_CHECK(enable, .name = "enable-bit", .counters = GENERAL_COUNTERS, .requirements = REQUIRES_RING_0,
              .run = check_enable_bit,
              .failure_message = "The counter counts although its enable bit is clear" HOST_KERNEL_ADVICE);

static struct check_result check_global_ctrl(struct selftest_fixture *fixture, unsigned counter)
{
    fixture_program_defaults(fixture, BIT(counter));
    fixture_write_msr(fixture, fixture->active_pass.global_ctrl.msr,
                      fixture->active_pass.global_ctrl.disable_value | (fixture->working_counters & ~BIT(counter)));
    return expect_no_increment(fixture, counter);
}

CONTROL_CHECK(gate, .name = "global-gate", .counters = ALL_COUNTERS,
              .requirements = REQUIRES_RING_0 | REQUIRES_GLOBAL_CTRL, .run = check_global_ctrl,
              .disables = DISABLE_GLOBAL_CTRL,
              .failure_message = "The counter counts although its bit of the global control is clear. Read windows do "
                                 "not need that, and will be used; in a virtual machine, update the host's kernel");

/* The parameter is the one ring that should be counted. */
static struct check_result check_ring_filter(struct selftest_fixture *fixture, unsigned counter)
{
    unsigned ring = (unsigned)fixture->check->parameter;
    struct counter_config config = fixture_get_default_config(fixture, counter);
    config.rings = ring ? RINGS_USER : RINGS_KERNEL;
    fixture_program_counter(fixture, config);
    /* The baseline workload can waste as many top-down slots as the measured one, so it is not subtracted. */
    int64_t inside = fixture_count_workload(fixture, fixture_get_workload(counter), ring).total[0];
    int64_t outside = fixture_count_workload(fixture, fixture_get_workload(counter), 3 - ring).delta[0];
    if (inside < FIXTURE_INCREMENT_MIN)
        return check_in_range(FIXTURE_INCREMENT_MIN, INT64_MAX, inside);
    if (fixture_counts_instructions(fixture, counter))
        return check_retired_count(fixture, 0, outside);
    return check_in_range(-inside / 16, inside / 16, outside); /* The cycles of a VM exit vary. */
}

#define RING_FILTER_CHECK(id, check_name, ring)                                                                        \
    CONTROL_CHECK(                                                                                                     \
        id, .name = (check_name), .counters = ALL_COUNTERS, .requirements = REQUIRES_RING_0 | REQUIRES_USER_RDPMC,     \
        .run = check_ring_filter, .parameter = (ring), .retries_on_failure = true,                                     \
        .failure_message = "Limited to one ring, the counter counts the other or misses its own" HOST_KERNEL_ADVICE)

RING_FILTER_CHECK(ring_0, "ring-filter-0", 0);
RING_FILTER_CHECK(ring_3, "ring-filter-3", 3);

/* The cycles event increments by 1 per cycle, so cmask 1 is always met and cmask 2 never. */
static struct check_result expect_all_cycles_or_none(struct selftest_fixture *fixture, unsigned counter, unsigned cmask,
                                                     uint64_t flags, bool all)
{
    const struct hw_event *cycles = &fixture->evlist->events[fixture->evlist->metrics[0].event_indices[0]];
    uint64_t config = cycles->config | make_bit_field(EVTSEL_CMASK, cmask) | flags;
    fixture_program_counter(fixture,
                            (struct counter_config){ .counter = counter, .config = config, .rings = RINGS_ALL });
    int64_t chain = CHAIN_LENGTH * (int64_t)workload_chain.iterations;
    int64_t actual = fixture_count_workload(fixture, &workload_chain, 0).delta[0];
    /* An interrupt, a VM exit or a change of frequency leaves a short gap in the cycles. */
    return all ? check_in_range(chain * 9 / 10, chain * 4, actual) : check_in_range(-chain / 100, chain / 100, actual);
}

/* The parameter is the invert bit or 0. */
static struct check_result check_cmask(struct selftest_fixture *fixture, unsigned counter)
{
    bool inverted = fixture->check->parameter == EVTSEL_INV;
    uint64_t flags = inverted ? EVTSEL_INV : 0;
    struct check_result cmask_one_result = expect_all_cycles_or_none(fixture, counter, 1, flags, !inverted);
    return cmask_one_result.status == CHECK_FAILED ? cmask_one_result
                                                   : expect_all_cycles_or_none(fixture, counter, 2, flags, inverted);
}

/* The cycles event has no edges, whereas retirement stops after each misprediction. */
static struct check_result check_edge_detect(struct selftest_fixture *fixture, unsigned counter)
{
    struct check_result cycles_result = expect_all_cycles_or_none(fixture, counter, 1, EVTSEL_EDGE, false);
    if (cycles_result.status == CHECK_FAILED || !fixture_counts_instructions(fixture, counter))
        return cycles_result;
    struct counter_config config = fixture_get_default_config(fixture, counter);
    config.config |= make_bit_field(EVTSEL_CMASK, 1) | EVTSEL_EDGE;
    fixture_program_counter(fixture, config);
    int64_t iterations = (int64_t)workload_mispredicts.iterations;
    return check_in_range(iterations / 4, 8 * iterations,
                          fixture_count_workload(fixture, &workload_mispredicts, 0).total[0]);
}

/* `bits` is also the event-select field that a failure disables. */
#define MODIFIER_CHECK(id, function, bits)                                                                             \
    CONTROL_CHECK(id, .name = #id, .counters = GENERAL_COUNTERS, .event = "cycles", .run = (function),                 \
                  .parameter = (bits), .retries_on_failure = true, .disables = DISABLE_MODIFIERS,                      \
                  .failure_message = "The counter ignores this event-select field. Events that use it will be "        \
                                     "rejected; in a virtual machine, update the host's kernel")

MODIFIER_CHECK(cmask, check_cmask, EVTSEL_CMASK);
MODIFIER_CHECK(invert, check_cmask, EVTSEL_INV);
MODIFIER_CHECK(edge, check_edge_detect, EVTSEL_EDGE);

/* The checked value is the number of other counters that a write changed. */
static void check_write_isolation(struct selftest_fixture *fixture, uint64_t counters,
                                  struct check_result results[COUNTER_INDEX_COUNT])
{
    enum { BASE_VALUE = 0x40000000, SPACING = 0x100000 };
    uint64_t values[COUNTER_INDEX_COUNT];
    fixture_program_defaults(fixture, counters);
    FOR_EACH_BIT (counter, counters)
        fixture_stop_counter(fixture, counter);
    FOR_EACH_BIT (counter, counters)
        values[counter] = fixture_read_counter(fixture, counter);
    FOR_EACH_BIT (written, counters) {
        uint64_t aliased_counters = 0;
        fixture_write_counter(fixture, written, BASE_VALUE + written * SPACING);
        FOR_EACH_BIT (counter, counters) {
            uint64_t value = fixture_read_counter(fixture, counter);
            if (counter != written &&
                value - values[counter] >= SPACING / 2) /* Smaller deltas are no-creep failures. */
                aliased_counters |= BIT(counter);
            values[counter] = value;
        }
        results[written] = check_is_equal(0, count_set_bits(aliased_counters));
        results[written].aliased_counters = aliased_counters;
    }
}

CONTROL_CHECK(isolation, .name = "write-isolation", .counters = ALL_COUNTERS, .requirements = REQUIRES_RING_0,
              .run_concurrent = check_write_isolation,
              .failure_message = "A write to this counter changes another counter" HOST_KERNEL_ADVICE);
