/* Checks of RDPMC permissions. The checked value is the number of faults. */
#include "bench/selftest/fixture.h"
#include "pmu/cpu/exception.h"

#define PROTECTION_CHECK(id, ...) CHECK(id, .stage = STAGE_PROTECTION, .requirements = REQUIRES_RING_0, __VA_ARGS__)

static struct check_result expect_fault(bool expected, int vector)
{
    struct check_result result = check_is_equal(expected, vector != CPU_OK);
    if (vector != CPU_OK && vector != VECTOR_GENERAL_PROTECTION) {
        result.status = CHECK_FAILED;
        result.detail = "the exception was not #GP";
    }
    return result;
}

/* The parameter is CR4.PCE. */
static struct check_result check_cr4_pce(struct selftest_fixture *fixture, unsigned counter)
{
    bool allowed = fixture->check->parameter;
    fixture_program_defaults(fixture, BIT(counter));
    return expect_fault(!allowed, fixture_try_user_rdpmc(fixture, allowed));
}

PROTECTION_CHECK(
    pce_set, .name = "rdpmc-pce-allows", .counters = ALL_COUNTERS, .run = check_cr4_pce, .parameter = true,
    .disables = DISABLE_USER_RDPMC,
    .failure_message = "RDPMC faults in ring 3 although CR4.PCE is set. Measure in ring 0, and update the hypervisor");

PROTECTION_CHECK(pce_clear, .name = "rdpmc-pce-forbids", .counters = ALL_COUNTERS, .run = check_cr4_pce,
                 .parameter = false, .disables = DISABLE_NOTHING,
                 .failure_message = "RDPMC works in ring 3 although CR4.PCE is clear. Counts are unaffected, but any "
                                    "program can read them: update the hypervisor");

/* Index 64 is above every counter that CPUID may omit: AMD's L3 and data fabric, and a hybrid CPU's extra ones. */
static struct check_result check_absent_counter_faults(struct selftest_fixture *, unsigned)
{
    enum { ABSENT_INDEX = 64 };
    uint64_t value;
    return expect_fault(true, cpu_read_pmc(ABSENT_INDEX, &value));
}

PROTECTION_CHECK(absent, .name = "absent-counter-faults", .run = check_absent_counter_faults,
                 .disables = DISABLE_NOTHING,
                 .failure_message = "RDPMC of a counter that does not exist gives a value. Counts are unaffected, but "
                                    "other tools may report zeros as data: update the hypervisor");
