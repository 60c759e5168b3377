/* Checks of the overflow status bits and the overflow interrupt. */
#include "bench/selftest/fixture.h"
#include "pmu/drivers/counter_msrs.h"

#define OVERFLOW_CHECK(id, ...) CHECK(id, .stage = STAGE_OVERFLOW, .counters = ALL_COUNTERS, __VA_ARGS__)

/* Leaves the counter running. */
static void start_counter(struct selftest_fixture *fixture, unsigned counter, bool interrupt, bool overflow)
{
    struct counter_config config = fixture_get_default_config(fixture, counter);
    config.interrupt = interrupt;
    fixture_program_counter(fixture, config);
    if (overflow)
        fixture_write_counter(fixture, counter, -(uint64_t)FIXTURE_INCREMENT_MIN);
    fixture_run_workload(fixture, counter);
}

static void run_counter(struct selftest_fixture *fixture, unsigned counter, bool overflow)
{
    start_counter(fixture, counter, false, overflow);
    fixture_stop_counter(fixture, counter);
}

static bool read_status_bit(struct selftest_fixture *fixture, unsigned counter)
{
    return fixture_read_msr(fixture, pmu_get_global_msrs(&fixture->core->pmu).status) & BIT(counter);
}

static struct check_result check_status_sets(struct selftest_fixture *fixture, unsigned counter)
{
    run_counter(fixture, counter, true);
    return check_is_equal(1, read_status_bit(fixture, counter));
}

#define STATUS_CHECK(id, ...)                                                                                          \
    OVERFLOW_CHECK(id, .requirements = REQUIRES_RING_0 | REQUIRES_GLOBAL_CTRL, .disables = DISABLE_GLOBAL_STATUS,      \
                   __VA_ARGS__)
#define STATUS_ADVICE "Wraps will be found without it; in a virtual machine, update the host's kernel"

STATUS_CHECK(status_set, .name = "overflow-status-sets", .run = check_status_sets, .retries_on_failure = true,
             .failure_message = "The counter overflowed, and its status bit stayed clear. " STATUS_ADVICE);

/* Programming clears the bit, and Intel's reference-cycle counter can set it again just afterwards. */
static struct check_result check_status_clears(struct selftest_fixture *fixture, unsigned counter)
{
    run_counter(fixture, counter, true);
    if (!read_status_bit(fixture, counter))
        return skip_check("the status bit does not set");
    run_counter(fixture, counter, false);
    return check_is_equal(0, read_status_bit(fixture, counter));
}

STATUS_CHECK(status_clear, .name = "overflow-status-clears", .run = check_status_clears, .retries_on_failure = true,
             .failure_message = "The status bit does not clear, or sets with no overflow. " STATUS_ADVICE);

/* Skid has no documented bound on AMD, where Linux waits 50 us. The minimum number of polls covers a vCPU that is
 * descheduled for the whole timeout. */
static void wait_for_nmi(const struct selftest_fixture *fixture, uint64_t initial_count)
{
    enum { TIMEOUT_MICROSECONDS = 2000, POLLS_MIN = 10000 };
    uint64_t start = cpu_read_tsc(), timeout = session_us_to_ticks(fixture->session, TIMEOUT_MICROSECONDS);
    for (unsigned polls = 0; platform_get_nmi_count() == initial_count; polls++)
        if (polls >= POLLS_MIN && cpu_read_tsc() - start > timeout)
            return;
}

static struct check_result expect_interrupts(struct selftest_fixture *fixture, unsigned counter, bool interrupt,
                                             bool overflow)
{
    if (!platform_enable_overflow_nmi())
        return skip_check("there is no local APIC to deliver the interrupt");
    uint64_t before = platform_get_nmi_count();
    start_counter(fixture, counter, interrupt, overflow);
    if (overflow)
        wait_for_nmi(fixture, before);
    fixture_stop_counter(fixture, counter);
    return check_is_equal(interrupt && overflow, platform_get_nmi_count() - before);
}

static struct check_result check_overflow_interrupt(struct selftest_fixture *fixture, unsigned counter)
{
    return expect_interrupts(fixture, counter, true, true);
}

OVERFLOW_CHECK(interrupt, .name = "overflow-interrupt", .requirements = REQUIRES_RING_0,
               .run = check_overflow_interrupt, .retries_on_failure = true, .disables = DISABLE_NOTHING,
               .failure_message = "An overflow should raise one interrupt. Counting is unaffected, but sampling "
                                  "profilers will not work; under QEMU, use the in-kernel APIC (kernel-irqchip=on)");

static struct check_result check_no_spurious_interrupt(struct selftest_fixture *fixture, unsigned counter)
{
    struct check_result without_interrupt_bit = expect_interrupts(fixture, counter, false, true);
    return without_interrupt_bit.status == CHECK_PASSED ? expect_interrupts(fixture, counter, true, false)
                                                        : without_interrupt_bit;
}

OVERFLOW_CHECK(no_interrupt, .name = "no-spurious-interrupt", .requirements = REQUIRES_RING_0,
               .run = check_no_spurious_interrupt, .retries_on_failure = true, .disables = DISABLE_NOTHING,
               .failure_message = "An interrupt arrived while disabled, or with no overflow. Affected samples are "
                                  "discarded; turn off other sources of NMIs, and update the hypervisor");
