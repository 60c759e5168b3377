/* Checks that count events over workloads with known counts. */
#include "bench/selftest/fixture.h"
#include "bench/selftest/quarantine.h"

/* Counts the check's event on one counter. The terms of a multi-event metric are counted one at a time. */
static int64_t count_event(struct selftest_fixture *fixture, unsigned counter, int64_t *ticks)
{
    const struct metric *metric = &fixture->evlist->metrics[0];
    struct metric_value parts[METRIC_EVENTS_MAX], sum;
    for (size_t i = 0; i < metric->event_count; i++) {
        const struct hw_event *event = &fixture->evlist->events[metric->event_indices[i]];
        struct counter_config config = {
            .counter = counter, .config = event->config, .rings = RINGS_ALL, .merged = event->merged
        };
        fixture_program_counter(fixture, config);
        struct workload_counts counts = fixture_count_workload(fixture, fixture->check->workload, 0);
        double count = (double)counts.delta[0];
        parts[i] = (struct metric_value){ count, count, count };
        *ticks = counts.delta_ticks;
    }
    return evaluate_metric(metric, parts, &sum) ? (int64_t)sum.median : 0;
}

enum { COUNTED_EXACTLY, COUNTED_WITH_VM_ENTRIES, DISPATCHED_ON_AMD };

static struct check_result check_known_count(struct selftest_fixture *fixture, unsigned counter)
{
    const struct selftest_check *check = fixture->check;
    const char *errata = fixture->evlist->metrics[0].errata;
    double iterations = (double)check->workload->iterations;
    int64_t ticks, min = (int64_t)(check->expected_min * iterations), max = (int64_t)(check->expected_max * iterations);
    int64_t actual = count_event(fixture, counter, &ticks);
    if (min != max)
        return check_in_range(min, max, actual);
    if (check->parameter == COUNTED_WITH_VM_ENTRIES && !errata)
        return check_retired_count(fixture, min, actual);
    if (check->parameter == DISPATCHED_ON_AMD && fixture->core->pmu.caps.kind != PMU_INTEL)
        return check_exact_count(min, actual, "AMD counts this at dispatch");
    return check_exact_count(min, actual, errata);
}

#define COUNT_CHECK(id, event_name, code, min, max, ...)                                                               \
    CHECK(id, .stage = STAGE_KNOWN_COUNTS, .counters = ALL_COUNTERS, .event = (event_name), .workload = &(code),       \
          .expected_min = (min), .expected_max = (max), .retries_on_failure = true, .disables = DISABLE_EVENT,         \
          __VA_ARGS__)

#define EXACT_COUNT_CHECK(id, event_name, code, count, ...)                                                            \
    COUNT_CHECK(id, event_name, code, count, count, .run = check_known_count,                                          \
                .failure_message = "The count differs from the workload's exact count. Update the microcode and the "  \
                                   "hypervisor, and look in the CPU's errata for this event",                          \
                __VA_ARGS__)

EXACT_COUNT_CHECK(instructions, "instructions", workload_chain, CHAIN_LENGTH, .name = "exact-instructions",
                  .parameter = COUNTED_WITH_VM_ENTRIES);
EXACT_COUNT_CHECK(branches, "branches", workload_branches, 7, .name = "exact-branches",
                  .parameter = COUNTED_WITH_VM_ENTRIES);
EXACT_COUNT_CHECK(conditional, "conditional-branches", workload_branches, 4, .name = "exact-conditional-branches");
EXACT_COUNT_CHECK(loads, "loads", workload_loads, 100, .name = "exact-loads", .parameter = DISPATCHED_ON_AMD);
EXACT_COUNT_CHECK(stores, "stores", workload_stores, 100, .name = "exact-stores", .parameter = DISPATCHED_ON_AMD);
EXACT_COUNT_CHECK(flops, "flops", workload_flops, 8, .name = "exact-flops");
EXACT_COUNT_CHECK(fma, "flops", workload_fma, 16, .name = "exact-flops-fma", .required_features = "avx fma");
EXACT_COUNT_CHECK(avx512, "flops", workload_avx512, 32, .name = "exact-flops-avx512", .required_features = "avx512f");

/* An addition takes 1 cycle, and the loop overhead overlaps the chain. A busy sibling thread slows it. */
COUNT_CHECK(cycles, "cycles", workload_chain, 0.9 * CHAIN_LENGTH, 4 * CHAIN_LENGTH, .name = "cycles",
            .run = check_known_count,
            .failure_message = "A chain of one-cycle additions does not take about a cycle each. Turn off clock "
                               "modulation in the firmware, and in a virtual machine give the vCPU a core of its own");

/* Reference cycles run at the TSC rate. A hypervisor may scale the TSC and keeps it running while the guest is
 * descheduled, so a guest is checked only against wide bounds on core cycles. */
static struct check_result check_reference_cycles(struct selftest_fixture *fixture, unsigned counter)
{
    enum { TSC_TICKS_PER_CRYSTAL_TICK_MAX = 256 };
    if (fixture->core->capabilities.has_hidden_host)
        return check_known_count(fixture, counter);
    int64_t ticks = 0, actual = count_event(fixture, counter, &ticks);
    bool may_be_crystal = fixture->core->pmu.caps.kind == PMU_INTEL && !counter_is_fixed(counter);
    return check_in_range(MAX(ticks * 3 / 4 / (may_be_crystal ? TSC_TICKS_PER_CRYSTAL_TICK_MAX : 1), 1), ticks * 4 / 3,
                          actual);
}

COUNT_CHECK(
    reference, "ref-cycles", workload_chain, CHAIN_LENGTH / 8.0, 16 * CHAIN_LENGTH, .name = "ref-cycles",
    .run = check_reference_cycles,
    .failure_message =
        "Reference cycles do not follow the TSC. They pause in thermal throttling: check the cooling, or use tsc");

/* About half of the random branches are mispredicted, and each can also cause a miss of the loop branch. */
COUNT_CHECK(mispredicts, "branch-misses", workload_mispredicts, 0.3, 1, .name = "branch-misses",
            .run = check_known_count,
            .failure_message = "About half of some random branches should be mispredicted. In a virtual machine the "
                               "host may be filtering this event");

/* The flush and a prefetch of the next line may be counted beside the load. */
#define CACHE_FAILURE_MESSAGE                                                                                          \
    "A load of a line that has just been flushed should be counted. In a virtual machine the host may be filtering "   \
    "this event"
COUNT_CHECK(references, "cache-references", workload_misses, 0.5, 8, .name = "cache-references",
            .run = check_known_count, .failure_message = CACHE_FAILURE_MESSAGE);
COUNT_CHECK(misses, "cache-misses", workload_misses, 0.5, 8, .name = "cache-misses", .run = check_known_count,
            .failure_message = CACHE_FAILURE_MESSAGE);

/* Intel's architectural events that have no check of their own. The misprediction workload triggers them all. */
static struct check_result check_enumerated_events(struct selftest_fixture *fixture, unsigned counter)
{
    static const struct {
        enum architectural_event event;
        uint16_t config;
        const char *name;
    } events[] = {
        { ARCH_REFERENCE_CYCLES, 0x013c, "reference cycles" },
        { ARCH_TOPDOWN_SLOTS, 0x01a4, "top-down slots" },
        { ARCH_TOPDOWN_BACKEND_BOUND, 0x02a4, "top-down back-end bound" },
        { ARCH_TOPDOWN_BAD_SPECULATION, 0x0073, "top-down bad speculation" },
        { ARCH_TOPDOWN_FRONTEND_BOUND, 0x019c, "top-down front-end bound" },
        { ARCH_TOPDOWN_RETIRING, 0x02c2, "top-down retiring" },
    };
    struct pmu *pmu = &fixture->core->pmu;
    uint64_t enumerated_count = 0, working_count = 0;
    const char *silent_event = nullptr;
    for (size_t i = 0; i < ARRAY_LENGTH(events) && pmu->caps.kind == PMU_INTEL && !counter_is_fixed(counter); i++) {
        if (!(pmu->caps.architectural_events & BIT(events[i].event)))
            continue;
        enumerated_count++;
        fixture_program_counter(
            fixture, (struct counter_config){ .counter = counter, .config = events[i].config, .rings = RINGS_ALL });
        if (fixture_count_workload(fixture, &workload_mispredicts, 0).total[0] > 0) {
            working_count++;
        } else {
            silent_event = events[i].name;
            selftest_disable_event(pmu, events[i].config);
        }
    }
    struct check_result result = check_is_equal(enumerated_count, working_count);
    result.detail = silent_event;
    return enumerated_count ? result : skip_check("CPUID enumerates no further events");
}

CHECK(cpuid_events, .name = "cpuid-events", .stage = STAGE_KNOWN_COUNTS, .run = check_enumerated_events,
      .disables = DISABLE_NOTHING,
      .failure_message =
          "CPUID enumerates an event that does not count. In a virtual machine the host may be filtering it");

static void check_concurrent_counting(struct selftest_fixture *fixture, uint64_t counters,
                                      struct check_result results[COUNTER_INDEX_COUNT])
{
    fixture_program_defaults(fixture, counters);
    const char *rejection_message = fixture->first_error; /* It fails only the rejected counters. */
    fixture->first_error = nullptr;
    struct workload_counts chain = fixture_count_workload(fixture, &workload_chain, 0);
    for (size_t i = 0; i < fixture->pass.counter_count; i++) {
        unsigned counter = fixture->pass.counters[i].counter;
        if (fixture->active_pass.counters[i].rejected)
            results[counter] =
                (struct check_result){ .status = CHECK_FAILED, .unmeasured = true, .detail = rejection_message };
        else if (fixture_counts_instructions(fixture, counter))
            results[counter] =
                check_retired_count(fixture, CHAIN_LENGTH * (int64_t)workload_chain.iterations, chain.delta[i]);
        else
            results[counter] = check_in_range(
                1, INT64_MAX, fixture_count_workload(fixture, fixture_get_workload(counter), 0).total[i]);
    }
}

CHECK(together, .name = "all-together", .stage = STAGE_KNOWN_COUNTS, .counters = ALL_COUNTERS,
      .run_concurrent = check_concurrent_counting, .retries_on_failure = true,
      .failure_message = "The counter miscounts while all the others run. If it is right alone, a hypervisor's host "
                         "has too few counters free: set kernel.nmi_watchdog=0 there, and stop its profilers");
