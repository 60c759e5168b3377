/* The probe of a Skylake guest, on a fake KVM whose host runs a limited number of its counters. */
#include "pmu/cpu/pmu_registers.h"
#include "pmu/drivers/pmu_ops.h"
#include "pmu/events/arch_events.h"
#include "tests/support/cpus.h"
#include "tests/support/unit.h"

enum { MSR_COUNT = 0x400, COUNTS_PER_READ = 5000 };

static uint64_t msrs[MSR_COUNT], counts[COUNTER_INDEX_COUNT];
static unsigned host_counter_count;
static uint64_t exclusive_counters; /* The host runs these only while no other is enabled. */

int cpu_read_msr(uint32_t address, uint64_t *value)
{
    *value = msrs[address % MSR_COUNT];
    return CPU_OK;
}

int cpu_write_msr(uint32_t address, uint64_t value)
{
    msrs[address % MSR_COUNT] = value;
    return CPU_OK;
}

/* The lowest counters get the host's. A starved counter of instructions still counts each emulated RDPMC. */
int cpu_read_pmc(uint32_t index, uint64_t *value)
{
    unsigned counter = index & RDPMC_FIXED ? FIRST_FIXED_COUNTER + index - RDPMC_FIXED : index;
    uint64_t enabled = msrs[IA32_PERF_GLOBAL_CTRL];
    bool is_running = exclusive_counters & BIT(counter)
                          ? enabled == BIT(counter)
                          : count_set_bits(enabled & ~exclusive_counters & make_low_mask(counter)) < host_counter_count;
    *value = counts[counter] += is_running ? COUNTS_PER_READ : counter <= FIXED_INSTRUCTIONS;
    return CPU_OK;
}

static struct pmu probe_guest(unsigned free_count, uint64_t exclusive_mask)
{
    struct test_cpu core = test_cpu_create_intel(SIGNATURE_SKYLAKE, 4);
    host_counter_count = free_count;
    exclusive_counters = exclusive_mask;
    intel_core_ops.probe(&core.cpu, &core.pmu);
    assert_int_equal(core.pmu.state.usable, core.pmu.caps.enumerated & ~core.pmu.state.starved);
    assert_int_equal(core.pmu.state.reserved, core.pmu.state.starved);
    return core.pmu;
}

static void a_host_with_every_counter_free_starves_none(void **)
{
    assert_int_equal(probe_guest(7, 0).state.starved, 0);
}

static void general_counters_are_reserved_before_fixed_ones(void **)
{
    assert_int_equal(probe_guest(6, 0).state.starved, BIT(3));
    assert_int_equal(probe_guest(4, 0).state.starved, BITS(3, 1));
}

static void test_exclusive_counter_is_reserved(void **)
{
    assert_int_equal(probe_guest(7, BIT(FIXED_CORE_CYCLES)).state.starved, BIT(FIXED_CORE_CYCLES));
}

static void emulated_instructions_do_not_hide_starvation(void **)
{
    assert_int_equal(probe_guest(7, BIT(1)).state.starved, BIT(1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_host_with_every_counter_free_starves_none),
        cmocka_unit_test(general_counters_are_reserved_before_fixed_ones),
        cmocka_unit_test(test_exclusive_counter_is_reserved),
        cmocka_unit_test(emulated_instructions_do_not_hide_starvation),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
