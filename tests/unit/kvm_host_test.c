/* Diagnosis of the host settings that leave a KVM guest without counters, on mock /sys and /proc trees. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "tools/pmuboot/backends/qemu/kvm.h"
#include "tools/pmuboot/os/files.h"
#include "tools/pmuboot/os/process.h"

#include <cmocka.h>

static struct error error;

/* `sources` are the kernel's perf event sources, separated by spaces. enable_pmu has the size that sysfs reports. */
static const char *create_mock_host(const char *sources, const char *enable_pmu)
{
    static const char script[] = "cd \"$0\" && mkdir -p sys/module/kvm/parameters sys/bus/event_source/devices && "
                                 "printf %-4096s $2 >sys/module/kvm/parameters/enable_pmu && "
                                 "cd sys/bus/event_source/devices && mkdir $1";
    const char *root = create_temp_directory(&error);
    assert_int_equal(process_wait(process_start(
                         (const char *[]){ "sh", "-c", script, root, sources, enable_pmu, nullptr }, -1, -1, &error)),
                     0);
    return root;
}

static void assert_contains(const char *actual, const char *expected)
{
    if (!actual || !strstr(actual, expected))
        fail_msg("expected '%s' in '%s'", expected, actual ? actual : "(null)");
}

static void assert_cause(const char *root, const char *cause)
{
    assert_false(kvm_may_have_pmu(root, &error));
    assert_contains(error.message, cause);
}

static void test_name_each_cause(void **)
{
    assert_cause(create_mock_host("software cpu", "N"), "enable_pmu=0");
    assert_cause(create_mock_host("software cpu_core cpu_atom", "N"), "hybrid");
    assert_cause(create_mock_host("software msr", "N"), "no PMU to pass through");
    assert_false(kvm_is_accessible(create_mock_host("cpu", "Y"), &error));
    assert_contains(error.message, "no /dev/kvm");
}

static void test_accept_host_without_known_cause(void **)
{
    assert_true(kvm_may_have_pmu(create_mock_host("software cpu", "Y"), &error));
    assert_true(kvm_may_have_pmu(create_temp_directory(&error), &error)); /* A container without /sys. */
}

static const char *create_host_with_watchdog(const char *value)
{
    static const char script[] = "cd \"$0\" && mkdir -p proc/sys/kernel && echo $1 >proc/sys/kernel/nmi_watchdog";
    const char *root = create_temp_directory(&error);
    assert_int_equal(
        process_wait(process_start((const char *[]){ "sh", "-c", script, root, value, nullptr }, -1, -1, &error)), 0);
    return root;
}

static void test_report_enabled_nmi_watchdog(void **)
{
    assert_contains(kvm_get_watchdog_note(create_host_with_watchdog("1")), "kernel.nmi_watchdog=0");
    assert_null(kvm_get_watchdog_note(create_host_with_watchdog("0")));
    assert_null(kvm_get_watchdog_note(create_temp_directory(&error)));
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(test_name_each_cause),
                                        cmocka_unit_test(test_report_enabled_nmi_watchdog),
                                        cmocka_unit_test(test_accept_host_without_known_cause) };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
