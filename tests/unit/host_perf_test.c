/* The perf driver, against a fake kernel. tests/kvm runs it against the real one. */
#include <errno.h>
#include <string.h>

#include "bench/platform/platform.h"
#include "pmu/drivers/pmu_ops.h"
#include "pmu/events/arch_events.h"
#include "tests/support/unit.h"
#include "tools/pmuboot/backends/host/perf_event.h"

static struct fake_kernel {
    int open_errno;
    unsigned first_free, counters;
    uint64_t dead, clock;
    bool no_rdpmc;
    size_t open_count;
    struct perf_event_attr attributes[PASS_COUNTERS_MAX];
    struct perf_event_mmap_page pages[PASS_COUNTERS_MAX];
} kernel;

static const struct pmu_ops *driver; /* Set by probe_fake_kernel. */

enum { REJECTED_CONFIG = 0xbad };

int perf_event_open(struct host_perf_event *event, struct perf_event_attr attributes,
                    const struct host_perf_event *leader)
{
    if (kernel.open_errno || attributes.config == REJECTED_CONFIG)
        return kernel.open_errno ? kernel.open_errno : EINVAL;
    assert_true(attributes.exclude_kernel);
    assert_int_equal(attributes.pinned, !leader);
    assert_int_equal(kernel.open_count == 0, !leader);
    kernel.attributes[kernel.open_count] = attributes;
    kernel.pages[kernel.open_count] =
        (struct perf_event_mmap_page){ .cap_user_rdpmc = !kernel.no_rdpmc, .pmc_width = 48 };
    event->mmap_page = &kernel.pages[kernel.open_count++];
    return 0;
}

void perf_event_enable_group(const struct host_perf_event *leader)
{
    assert_ptr_equal(leader->mmap_page, kernel.pages);
    for (unsigned i = 0; i < kernel.open_count && kernel.first_free + kernel.open_count <= kernel.counters; i++)
        kernel.pages[i].index = kernel.first_free + i + 1;
}

void perf_event_close(const struct host_perf_event *)
{
    kernel.open_count--;
}

int cpu_read_pmc(uint32_t index, uint64_t *value)
{
    *value = kernel.dead & BIT(index) ? 0 : ++kernel.clock;
    return CPU_OK;
}

static struct pmu probe_fake_kernel(struct fake_kernel setup)
{
    kernel = setup;
    struct pmu pmu = {
        .caps.kind = PMU_AMD_V2, .caps.has_global_ctrl = true, .caps.enumerated = 0x3f, .state.usable = 0x3f
    };
    platform_probe_pmu(&(struct cpu_identity){ .vendor = VENDOR_AMD }, &pmu);
    driver = pmu.core_ops;
    assert_int_equal(kernel.open_count, 0);
    assert_false(pmu.caps.has_global_ctrl);
    return pmu;
}

static void expect_probe_error(struct fake_kernel setup, const char *expected_substring)
{
    struct pmu pmu = probe_fake_kernel(setup);
    assert_int_equal(pmu.state.usable, 0);
    assert_non_null(strstr(pmu.state.error_message, expected_substring));
}

static void test_probe_finds_free_counters(void **)
{
    assert_int_equal(probe_fake_kernel((struct fake_kernel){ .counters = 6 }).state.usable, 0x3f);
    struct pmu beside_watchdog = probe_fake_kernel((struct fake_kernel){ .counters = 6, .first_free = 1 });
    assert_int_equal(beside_watchdog.state.usable, 0x1f);
    assert_int_equal(beside_watchdog.state.reserved, 0x20);
}

static void test_probe_reports_error_cause(void **)
{
    expect_probe_error((struct fake_kernel){ .open_errno = EACCES }, "perf_event_paranoid");
    expect_probe_error((struct fake_kernel){ .open_errno = ENOENT }, "no core PMU");
    expect_probe_error((struct fake_kernel){ .counters = 6, .no_rdpmc = true }, "RDPMC");
    expect_probe_error((struct fake_kernel){ .counters = 6, .first_free = 6 }, "other programs");
}

static const struct pass pass = {
    .counter_count = 4,
    .counters = {
        { .counter = 0, .config = REJECTED_CONFIG, .rings = RINGS_USER },
        { .counter = 1, .config = 0x01b7, .rings = RINGS_ALL, .extra_msr = 0x1a6, .extra_value = 0x10001 },
        { .counter = 2, .config = 0xc0, .rings = RINGS_KERNEL },
        { .counter = FIXED_REFERENCE_CYCLES, .rings = RINGS_USER },
    },
};

static struct active_pass start_test_pass(void)
{
    struct active_pass active = { .pass = &pass };
    kernel = (struct fake_kernel){ .counters = 6, .first_free = 2 };
    driver->start(&active);
    return active;
}

static void test_rejected_event_does_not_affect_others(void **)
{
    struct active_pass active = start_test_pass();
    assert_true(active.counters[0].rejected);
    assert_true(active.counters[2].rejected);
    assert_false(active.counters[1].rejected);
    assert_false(active.counters[3].rejected);
    assert_int_equal(active.counters[1].rdpmc_index, 2);
    assert_int_equal(active.counters[3].width, 48);
    assert_int_equal(kernel.attributes[0].config1, 0x10001);
    assert_int_equal(kernel.attributes[1].config, 0x300);
    driver->stop(&active);
    assert_int_equal(kernel.open_count, 0);
}

static void test_check_detects_changed_counter(void **)
{
    struct active_pass active = start_test_pass();
    assert_int_equal(driver->check(&active), COUNTERS_OK);
    kernel.pages[1].offset += 5;
    assert_int_equal(driver->check(&active), COUNTERS_OVERFLOWED);
    assert_int_equal(driver->check(&active), COUNTERS_OK);
    kernel.pages[1].index++;
    assert_int_equal(driver->check(&active), COUNTERS_REPROGRAMMED);
    active = start_test_pass();
    kernel.pages[0].time_enabled++;
    assert_int_equal(driver->check(&active), COUNTERS_REPROGRAMMED);
}

static void a_dead_counter_is_never_read(void **)
{
    assert_int_equal(probe_fake_kernel((struct fake_kernel){ .counters = 6, .dead = BIT(3) }).state.usable, 0x7);
    struct active_pass active = start_test_pass();
    assert_false(active.counters[1].rejected);
    assert_true(active.counters[3].rejected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_probe_finds_free_counters),
        cmocka_unit_test(test_probe_reports_error_cause),
        cmocka_unit_test(test_rejected_event_does_not_affect_others),
        cmocka_unit_test(test_check_detects_changed_counter),
        cmocka_unit_test(a_dead_counter_is_never_read),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
