/* The drivers on CPUID dumps of real CPUs, and on random CPUID values with MSRs that fault. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/text/string_utils.h"
#include "pmu/cpu/exception.h"
#include "pmu/cpu/features.h"
#include "pmu/cpu/topology.h"
#include "pmu/drivers/pmu_ops.h"
#include "pmu/events/l3_events.h"
#include "pmu/events/table.h"
#include "pmu/power/power_controls.h"
#include "pmu/schedule/schedule.h"
#include "tests/support/cpus.h"
#include "tests/support/unit.h"
#include "tools/pmuboot/os/cpu_replay.h"
#include "tools/pmuboot/os/files.h"

static void each_core_of_each_dump_gets_its_driver_and_table(void **)
{
    static const char *const cores[] = {
        "alderlake-n 0 intel-v5 6+3 alderlaken",
        "alderlake 0 intel-v5 8+4 alderlake/cpu_core",
        "arrowlake-h 0 intel-v5 10+4 arrowlake/cpu_core",
        "arrowlake-h 2 intel-v5 8+6 arrowlake/cpu_atom",
        "arrowlake-h 14 intel-v5 8+3 arrowlake/cpu_lowpower",
        "cascadelake 0 intel-v4 4+3 cascadelakex",
        "conroe 0 intel-v2 2+3 none",
        "goldmont 0 intel-v4 4+3 goldmont",
        "graniterapids 0 intel-v5 8+4 graniterapids",
        "haswell 0 intel-v3 4+3 haswell",
        "hygon 0 amd-ext 6+0 amdzen1",
        "icelake-x 0 intel-v5 8+4 icelakex",
        "k10 0 amd-legacy 4+0 none",
        "knightslanding 0 intel-v3 2+3 knightslanding",
        "lunarlake 0 intel-v6 10+4 lunarlake/cpu_core",
        "lunarlake 4 intel-v6 8+6 lunarlake/cpu_atom",
        "meteorlake 0 intel-v5 8+4 meteorlake/cpu_core",
        "meteorlake 2 intel-v5 8+3 meteorlake/cpu_atom",
        "nehalem 0 intel-v3 4+3 nehalemep",
        "piledriver 0 amd-ext 6+0 none",
        "sandybridge 0 intel-v3 8+3 sandybridge",
        "sapphirerapids 0 intel-v5 8+4 sapphirerapids",
        "skylake-x 0 intel-v4 4+3 skylakex",
        "skylake 0 intel-v4 8+3 skylake",
        "tigerlake 0 intel-v5 8+4 tigerlake",
        "zen1 0 amd-ext 6+0 amdzen1",
        "zen2-rome 0 amd-ext 6+0 amdzen2",
        "zen3-milan 0 amd-ext 6+0 amdzen3",
        "zen3-vermeer 0 amd-ext 6+0 amdzen3",
        "zen4-genoa 0 amd-v2 6+0 amdzen4",
        "zen5-strixpoint 0 amd-v2 6+0 amdzen5",
        "zen5-strixpoint 8 amd-v2 6+0 amdzen5",
        "zen5-turin 0 amd-v2 6+0 amdzen5",
        "zhaoxin 0 intel-v2 4+3 none",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cores); i++) {
        int length = (int)strcspn(cores[i], " "), cpu_index = (int)strtol(cores[i] + length, nullptr, 10);
        char buffer[100], driver[16];
        struct file_contents dump;
        struct error error;
        (void)snprintf(buffer, sizeof buffer, "../shared/cpus/%.*s.cpuid", length, cores[i]);
        if (!file_read(buffer, MIB, &dump, &error))
            skip();
        assert_true(replay_load_cpuid((const char *)dump.bytes, dump.size, cpu_index, &error));
        free(dump.bytes);
        struct test_cpu core = test_cpu_from_replay();
        const struct event_table *table = event_table_find_for_cpu(&core.cpu);
        pmu_format_name(&core.pmu, driver, sizeof driver);
        (void)snprintf(buffer, sizeof buffer, "%.*s %d %s %u+%u %s", length, cores[i], cpu_index, driver,
                       count_set_bits(core.pmu.caps.enumerated & GENERAL_COUNTERS),
                       count_set_bits(core.pmu.caps.enumerated & FIXED_COUNTERS), table ? table->name : "none");
        assert_string_equal(buffer, cores[i]);
    }
}

static void replay_random_cpu(uint64_t *seed)
{
    static const char *const vendors[] = { "ebx=0x756e6547 ecx=0x6c65746e edx=0x49656e69",
                                           "ebx=0x68747541 ecx=0x444d4163 edx=0x69746e65" };
    static const uint32_t leaves[] = { 1,    4,    6,          7,          0xa,        0x15,       0x16,      0x18,
                                       0x1a, 0x23, 0x80000001, 0x80000007, 0x8000001d, 0x80000021, 0x80000022 };
    static const uint32_t signatures[] = {
        SIGNATURE_SKYLAKE, SIGNATURE_SAPPHIRE_RAPIDS, SIGNATURE_ZEN2, SIGNATURE_ZEN4, 0xb06d1, 0x6f6, 0x600f20
    };
    char dump[8192] = "";
    string_append_format(dump, sizeof dump, "CPU 0:\n0x00000000 0x00: eax=0x%08x %s\n",
                         test_random_generate_below(seed, 0x30), vendors[test_random_generate_below(seed, 2)]);
    string_append_format(dump, sizeof dump, "0x80000000 0x00: eax=0x%08x %s\n",
                         0x80000000 + test_random_generate_below(seed, 0x30), vendors[0]);
    for (size_t i = 0; i < ARRAY_LENGTH(leaves); i++) {
        for (unsigned subleaf = 0; subleaf < 4; subleaf++) {
            uint32_t registers[4];
            for (size_t j = 0; j < 4; j++)
                registers[j] = (uint32_t)(test_random_generate_below(seed, 4)   ? test_random_generate(seed)
                                          : test_random_generate_below(seed, 2) ? 0
                                                                                : UINT32_MAX);
            if (leaves[i] == 1 && test_random_generate_below(seed, 2))
                registers[0] = signatures[test_random_generate_below(seed, ARRAY_LENGTH(signatures))];
            string_append_format(dump, sizeof dump, "0x%08x 0x%02x: eax=0x%08x ebx=0x%08x ecx=0x%08x edx=0x%08x\n",
                                 leaves[i], subleaf, registers[0], registers[1], registers[2], registers[3]);
        }
    }
    struct error error;
    assert_true(replay_load_cpuid(dump, strlen(dump), REPLAY_FIRST_CPU, &error));
}

/* Most PMU MSRs are readable and writable, but no counter counts. */
static void replay_random_msrs(uint64_t *seed)
{
    static const uint32_t first_msrs[] = {
        0xc1, 0x186, 0x309, 0x38d, 0x4c1, 0x1900, 0xc0000300, 0xc0010000, 0xc0010200
    };
    char msrs[4096] = "";
    for (size_t i = 0; i < ARRAY_LENGTH(first_msrs); i++)
        for (unsigned j = 0; j < 8; j++)
            string_append_format(msrs, sizeof msrs, "0x%x %s\n", first_msrs[i] + j,
                                 test_random_generate_below(seed, 8) ? "0x0" : "fault");
    struct error error;
    assert_true(replay_load_msrs(msrs, strlen(msrs), &error));
}

int cpu_read_pmc(uint32_t index, uint64_t *value)
{
    *value = 7;
    return index % 3 ? CPU_OK : VECTOR_GENERAL_PROTECTION;
}

static void arbitrary_cpuid_and_failing_msrs_give_no_counter(void **)
{
    uint64_t seed = 6;
    for (unsigned iteration = 0; iteration < 1500; iteration++) {
        replay_random_cpu(&seed);
        if (iteration % 2)
            replay_random_msrs(&seed);
        struct test_cpu core = test_cpu_from_replay();
        struct evlist evlist = create_evlist(&core.cpu, &core.pmu, RINGS_KERNEL);
        struct event_schedule schedule;
        struct error error;
        assert_true(evlist_parse_events(&evlist, "cycles,flops,topdown,r1,r2,r3", &error));
        assert_true(schedule_events(&schedule, &evlist, &error));
        struct active_pass active = { .pmu = &core.pmu, .pass = schedule.passes };
        core.pmu.core_ops = get_native_core_ops(&core.cpu);
        pmu_start_pass(&active);
        (void)core.pmu.core_ops->check(&active);
        pmu_stop_pass(&active);
        for (size_t i = 0; i < active.pass->counter_count; i++) {
            assert_in_range(active.counters[i].width, 1, 64);
            if (iteration % 2 == 0)
                assert_true(active.counters[i].rejected);
        }
        free_event_schedule(&schedule);
        free_evlist(&evlist);

        pmu_probe_units(core.pmu.core_ops, &core.cpu, &core.pmu);
        assert_int_equal(core.pmu.state.usable, 0);
        assert_false(core.pmu.state.clocks.present);
        assert_int_equal(amd_l3_ops.get_constraints(&core.pmu), 0);
        assert_int_equal(rapl_ops.get_constraints(&core.pmu), 0);
        assert_false(get_pstate_setting(&core.cpu, 1, &(struct msr_setting){}, &error));
        (void)read_cpu_features(), (void)clock_get_cpuid_tsc_hz(&core.cpu),
            (void)topology_get_l3_domain(&core.cpu, iteration);
    }
}

/* The values are those of Linux's uncore driver and event files. Family 19h has two sets of events. */
static void each_zen_gets_its_own_l3_events(void **)
{
    static const struct {
        uint32_t signature;
        unsigned factor;
        uint64_t controls[LLC_EVENT_COUNT];
    } cases[] = {
        { 0x800f11, 16, { 0xff0f00000040ff04, 0xff0f000000400104, 0xff0f000000400090, 0xff0f000000403f9a } },
        { SIGNATURE_ZEN2, 16, { 0xff0f00000040ff04, 0xff0f000000400104, 0xff0f000000400090, 0xff0f000000403f9a } },
        { 0xa20f10, 16, { 0x0300c0000040ff04, 0x0300c00000400104, 0x0300c00000400090, 0x0300c0000040ff9a } },
        { SIGNATURE_ZEN4, 10, { 0x0300c0000040ff04, 0x0300c00000400104, 0x0303c00000403fac, 0x0303c00000403fad } },
        { 0xb00f21, 10, { 0x0300c0000040ff04, 0x0300c00000400104, 0x0303c00000403fac, 0x0303c00000403fad } },
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct test_cpu core = test_cpu_create_amd(cases[i].signature);
        struct pass pass = {};
        struct llc_labels labels;
        assert_true(amd_l3_ops.add_llc_events(&core.cpu, &core.pmu, &pass, &labels, &(struct error){}));
        assert_int_equal(labels.latency_factor, cases[i].factor);
        for (unsigned event = 0; event < LLC_EVENT_COUNT; event++)
            assert_int_equal(pass.msr_events[event].control, cases[i].controls[event]);
    }
}

static void test_mperf_rate_and_multiplier_depend_on_model(void **)
{
    enum { KNIGHTS_LANDING = 0x50671 };
    static const char msrs[] = "0xce 0x1a00\n0xe7 0x10\n0xe8 0x18\n";
    static const struct {
        uint32_t signature;
        uint64_t mperf_hz, aperf;
    } models[] = { { SIGNATURE_SKYLAKE, 2600000000, 0x18 },
                   { SIGNATURE_SAPPHIRE_RAPIDS, 0, 0x18 },
                   { KNIGHTS_LANDING, 0, 0x18 * KIB } };
    for (size_t i = 0; i < ARRAY_LENGTH(models); i++) {
        struct test_cpu core = test_cpu_create_intel(models[i].signature, 4);
        struct clock_reading reading;
        struct error error;
        assert_true(replay_load_msrs(msrs, strlen(msrs), &error));
        struct core_clocks clocks = probe_core_clocks(&core.cpu);
        assert_true(read_core_clocks(&clocks, &reading));
        assert_int_equal(clocks.mperf_hz, models[i].mperf_hz);
        assert_int_equal(reading.aperf, models[i].aperf);
    }
}

static void test_msr_events_are_started_by_their_units(void **)
{
    static const char msrs[] = "0xc0010230 0x5\n0xc0010231 0x6\n0xc001029b 0x7\n0x10 0x8\n";
    static const char *const unit_names[] = { "rapl", "msr", "amd_l3", "msr" };
    struct test_cpu core = test_cpu_create_amd(SIGNATURE_ZEN4);
    assert_true(replay_load_msrs(msrs, strlen(msrs), &(struct error){}));
    core.pmu.core_ops = &amd_core_ops;
    core.pmu.state.sensors.energy_msrs[ENERGY_PACKAGE] = 0xc001029b;
    struct pass pass = { .msr_event_count = 4,
                         .msr_events = { { .msr = 0xc001029b, .width = 32 },
                                         { .msr = 0x10 },
                                         encode_l3_event(&core.cpu, 0x104, 0),
                                         { .msr = 0x11 } } };
    struct active_pass active = { .pmu = &core.pmu, .pass = &pass };
    struct counter_value count;
    pmu_start_pass(&active);
    for (size_t i = 0; i < pass.msr_event_count; i++) {
        assert_string_equal(active.msr_event_units[i]->name, unit_names[i]);
        assert_int_equal(active.msr_event_rejected[i], pass.msr_events[i].msr == 0x11);
    }
    assert_true(rapl_ops.read(&active, 0, &count));
    assert_int_equal(count.value, 7);
    assert_int_equal(count.width, 32);
    assert_true(read_msr_safe(CH_L3_PMC_CFG0, &count.value));
    assert_int_equal(count.value, pass.msr_events[2].control);
    pmu_stop_pass(&active);
    assert_true(read_msr_safe(CH_L3_PMC_CFG0, &count.value));
    assert_int_equal(count.value, 5);
}

/* A user's write to an L3 control register that precedes the L3 event must not replace that event's configuration. */
static void test_msr_events_start_in_pass_order(void **)
{
    static const char msrs[] = "0xc0010230 0x5\n0xc0010231 0x6\n0x10 0x8\n";
    struct test_cpu core = test_cpu_create_amd(SIGNATURE_ZEN4);
    assert_true(replay_load_msrs(msrs, strlen(msrs), &(struct error){}));
    core.pmu.core_ops = &amd_core_ops;
    struct pass pass = { .msr_event_count = 2,
                         .msr_events = { { .msr = 0x10, .writes = "msr_0xc0010230=0x1" },
                                         encode_l3_event(&core.cpu, 0x104, 0) } };
    struct active_pass active = { .pmu = &core.pmu, .pass = &pass };
    uint64_t control;
    pmu_start_pass(&active);
    assert_false(active.msr_event_rejected[0]);
    assert_true(read_msr_safe(CH_L3_PMC_CFG0, &control));
    assert_int_equal(control, pass.msr_events[1].control);
}

static uint64_t fake_tsc;

uint64_t cpu_read_tsc(void)
{
    return fake_tsc;
}

/* The first `*delayed_read_count` reads of MPERF take ten times as long as any other. */
static bool read_with_delays(void *delayed_read_count, uint32_t address, uint64_t *value)
{
    fake_tsc += address == IA32_MPERF && (*(int *)delayed_read_count)-- > 0 ? 1000 : 100;
    *value = fake_tsc;
    return true;
}

static void test_interrupted_clock_read_is_retried(void **)
{
    for (int delayed_read_count = 0; delayed_read_count < 8; delayed_read_count++) {
        int remaining = delayed_read_count;
        struct clock_reading reading;
        assert_true(read_core_clocks_with(read_with_delays, &remaining, 1, &reading));
        assert_int_equal(delayed_read_count - remaining, MIN(delayed_read_count, 5) + 1);
        assert_int_equal(reading.mperf - reading.aperf, delayed_read_count <= 5 ? 100 : 1000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_core_of_each_dump_gets_its_driver_and_table),
        cmocka_unit_test(arbitrary_cpuid_and_failing_msrs_give_no_counter),
        cmocka_unit_test(each_zen_gets_its_own_l3_events),
        cmocka_unit_test(test_msr_events_are_started_by_their_units),
        cmocka_unit_test(test_mperf_rate_and_multiplier_depend_on_model),
        cmocka_unit_test(test_interrupted_clock_read_is_retried),
        cmocka_unit_test(test_msr_events_start_in_pass_order),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
