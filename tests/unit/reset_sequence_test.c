/* The MSR writes that start a counter on Nehalem, on a fake CPU whose every MSR keeps its value. */
#include "lib/text/string_utils.h"
#include "pmu/cpu/pmu_registers.h"
#include "pmu/drivers/pmu_ops.h"
#include "tests/support/cpus.h"
#include "tests/support/unit.h"

enum { NEHALEM = 0x106a5, WESTMERE = 0x206c2, MSR_COUNT = 0x400 };

static uint64_t msrs[MSR_COUNT];
static char trace[256]; /* The event selects of counters 0 to 3, each time that the global control enables any. */

int cpu_read_msr(uint32_t address, uint64_t *value)
{
    *value = msrs[address % MSR_COUNT];
    return CPU_OK;
}

int cpu_write_msr(uint32_t address, uint64_t value)
{
    const uint64_t *selects = &msrs[IA32_PERFEVTSEL0];
    if (address == IA32_PERF_GLOBAL_CTRL && value)
        string_append_format(trace, sizeof trace, "[%lx: %lx %lx %lx %lx]", value, selects[0], selects[1], selects[2],
                             selects[3]);
    msrs[address % MSR_COUNT] = value;
    return CPU_OK;
}

static const char *trace_pass_start(uint32_t signature, uint64_t reserved)
{
    struct test_cpu core = test_cpu_create_intel(signature, 4);
    core.pmu.state.reserved = reserved;
    struct pass pass = { .counter_count = 1, .counters = { { .counter = 1, .config = 0xc4, .rings = RINGS_ALL } } };
    struct active_pass active = { .pmu = &core.pmu, .pass = &pass };
    *trace = '\0';
    intel_core_ops.start(&active);
    intel_core_ops.stop(&active);
    assert_memory_equal(msrs, (uint64_t[MSR_COUNT]){}, sizeof msrs);
    return trace;
}

static void only_nehalem_and_westmere_run_the_reset_sequence(void **)
{
    assert_string_equal(trace_pass_start(NEHALEM, 0), "[f: 4300b5 4300d2 4300b1 4300b1][2: 0 4300c4 0 0]");
    assert_string_equal(trace_pass_start(WESTMERE, BIT(3)), "[7: 4300b5 4300d2 4300b1 0][2: 0 4300c4 0 0]");
    assert_string_equal(trace_pass_start(SIGNATURE_SKYLAKE, 0), "[2: 0 4300c4 0 0]");
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(only_nehalem_and_westmere_run_the_reset_sequence) };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
