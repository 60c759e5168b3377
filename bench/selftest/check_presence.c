/* Checks that the enumerated counters exist and increment. */
#include "bench/selftest/fixture.h"
#include "pmu/drivers/counter_msrs.h"

static struct check_result check_counter_accessible(struct selftest_fixture *fixture, unsigned counter)
{
    const struct pmu *pmu = &fixture->core->pmu;
    uint64_t value;
    unsigned readable_count = read_msr_safe(counter_get_control_msr(pmu, counter), &value);
    readable_count += read_msr_safe(counter_get_value_msr(pmu, counter), &value);
    readable_count += cpu_read_pmc(counter_get_rdpmc_index(counter), &value) == CPU_OK;
    return check_is_equal(3, readable_count);
}

CHECK(cpuid_counters, .name = "cpuid-counters", .stage = STAGE_PRESENCE, .counters = ALL_COUNTERS,
      .requirements = REQUIRES_RING_0, .run = check_counter_accessible, .disables = DISABLE_COUNTER_AND_CHECKS,
      .failure_message = "CPUID enumerates this counter, but reading its control, its value or RDPMC faults. In a "
                         "virtual machine, use the host's CPU model with its PMU passed through");

static struct check_result check_counter_increments(struct selftest_fixture *fixture, unsigned counter)
{
    const struct pmu *pmu = &fixture->core->pmu;
    if (!((pmu->state.usable | pmu->selftest.disabled) & BIT(counter))) /* The probe saw no increment. */
        return check_in_range(1, INT64_MAX, 0);
    fixture_program_defaults(fixture, BIT(counter));
    return check_in_range(1, INT64_MAX, fixture_count_workload(fixture, fixture_get_workload(counter), 0).total[0]);
}

CHECK(not_stuck, .name = "not-stuck", .stage = STAGE_PRESENCE, .counters = ALL_COUNTERS,
      .run = check_counter_increments, .retries_on_failure = true, .disables = DISABLE_COUNTER_AND_CHECKS,
      .failure_message = "The counter does not increment while enabled. In a virtual machine the host may be filtering "
                         "events or holding the counter; on hardware, look for a firmware setting that locks the PMU");

static struct check_result check_any_counter_works(struct selftest_fixture *fixture, unsigned)
{
    struct check_result result = check_in_range(1, INT64_MAX, count_set_bits(fixture->working_counters));
    result.detail = fixture->working_counters ? nullptr : fixture->core->pmu.state.error_message;
    return result;
}

CHECK(pmu_alive, .name = "pmu-alive", .stage = STAGE_PRESENCE, .run = check_any_counter_works,
      .disables = DISABLE_NOTHING,
      .failure_message =
          "No counter counts, so nothing more can be checked and only tsc can be measured. Boot on hardware, or under "
          "a hypervisor that passes the PMU through (QEMU: -accel kvm -cpu host,pmu=on)");
