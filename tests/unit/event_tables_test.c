/* Corrections to the generated tables, errata marks, and the events behind `flops`. */
#include <string.h>

#include "lib/text/string_utils.h"
#include "pmu/cpu/pmu_registers.h"
#include "pmu/events/evlist.h"
#include "pmu/events/table.h"
#include "tests/support/cpus.h"
#include "tests/support/unit.h"
#include "tools/pmuboot/os/cpu_replay.h"

static const struct event_encoding *find_encoding(const char *table_name, const char *event_name)
{
    size_t index = 0;
    while (get_event_table(index) && strcmp(get_event_table(index)->name, table_name) != 0)
        index++;
    const struct event_encoding *encoding = event_table_find_encoding(get_event_table(index), event_name);
    assert_non_null(encoding);
    return encoding;
}

/* The expected values are those of github.com/intel/perfmon. */
static void test_keep_extended_unit_mask_when_unit_mask_is_zero(void **)
{
    assert_int_equal(find_encoding("pantherlake/cpu_core", "BR_INST_RETIRED.FAR_BRANCH")->config, 0x100000000c4);
    assert_int_equal(find_encoding("arrowlake/cpu_core", "BR_MISP_RETIRED.COND_TAKEN_FWD")->config, 0x100000000c5);
    assert_int_equal(find_encoding("lunarlake/cpu_core", "MEM_STORE_RETIRED.MEMSIDE_CACHE")->config, 0x40000000044);
    assert_int_equal(find_encoding("novalake/cpu_core", "MEM_LOAD_RETIRED.L2_MISS")->config, 0x8000000000d1);
    assert_int_equal(find_encoding("clearwaterforest", "UOPS_RETIRED.X87")->config, 0x100000000c2);
}

static bool has_extended_unit_masks(const struct event_table *table)
{
    for (size_t i = 0; i < event_table_get_size(table); i++)
        if (event_table_get_event(table, i).encoding->config & EVTSEL_UMASK2)
            return true;
    return false;
}

/* Catches the same loss in the files of a newer Linux: an event with no unit mask is nearly always a total. */
static void test_only_totals_lack_a_unit_mask(void **)
{
    static const char *const totals[] = {
        "*.ALL",   "*.ALL_P", "*.ALL_BRANCHES", "*.ALL_NON_ARCH", "*.ANY",
        "*.ANY_P", "*.WRMSR", "*.FAULT_ALL",    "*.PREC_DIST",    "CPU_CLK_UNHALTED.*"
    };
    unsigned table_count = 0;
    const struct event_table *table;
    for (size_t index = 0; (table = get_event_table(index)); index++) {
        if (string_has_prefix(table->name, "amd") || !has_extended_unit_masks(table))
            continue;
        table_count++;
        for (size_t i = 0; i < event_table_get_size(table); i++) {
            struct table_event event = event_table_get_event(table, i);
            bool is_total = false;
            for (size_t j = 0; j < ARRAY_LENGTH(totals); j++)
                is_total |= string_matches_glob(totals[j], event.name);
            if (!(event.encoding->config & ~EVTSEL_EVENT) && !is_total)
                fail_msg("%s: %s has no unit mask; look up its UMaskExt in perfmon", table->name, event.name);
        }
    }
    assert_in_range(table_count, 7, SIZE_MAX);
}

static void knights_landing_offcore_events_use_valid_bits(void **)
{
    const struct event_encoding *stores =
        find_encoding("knightslanding", "OFFCORE_RESPONSE.FULL_STREAMING_STORES.ANY_RESPONSE");
    assert_int_equal(stores->config, 0x02b7);
    assert_int_equal(stores->extra_reg.msr, MSR_OFFCORE_RSP_1);
    assert_int_equal(stores->extra_reg.msr_count, 1);
    assert_int_equal(find_encoding("knightslanding", "OFFCORE_RESPONSE.ANY_REQUEST.L2_MISS")->extra_value,
                     0x1981f88000);
}

static void bartlett_lake_has_a_table(void **)
{
    struct test_cpu core = test_cpu_create_intel(0xd0670, 8);
    assert_string_equal(event_table_find_for_cpu(&core.cpu)->name, "alderlake/cpu_core");
}

static struct evlist parse_valid_event(const struct test_cpu *core, const char *name)
{
    struct evlist evlist = create_evlist(&core->cpu, &core->pmu, RINGS_KERNEL);
    struct error error;
    assert_true(evlist_parse_events(&evlist, name, &error));
    assert_null(evlist.metrics[0].error_message);
    return evlist;
}

static void assert_errata(struct test_cpu core, const char *event, const char *expected)
{
    struct evlist evlist = parse_valid_event(&core, event);
    const char *actual = evlist.metrics[0].errata;
    assert_string_equal(actual ? actual : "none", expected);
    free_evlist(&evlist);
}

static void test_retire_events_have_zen_overcount_errata(void **)
{
    enum { ZEN1 = 0x800f11, MILAN = 0xa00f11 };
    assert_errata(test_cpu_create_amd(ZEN1), "instructions", "990");
    assert_errata(test_cpu_create_amd(ZEN1), "conditional-branches", "none");
    assert_errata(test_cpu_create_amd(SIGNATURE_ZEN2), "branches", "1291");
    assert_errata(test_cpu_create_amd(SIGNATURE_ZEN2), "cycles", "none");
    assert_errata(test_cpu_create_amd(MILAN), "instructions", "1292");
    assert_errata(test_cpu_create_amd(SIGNATURE_ZEN4), "instructions", "none");
}

static void test_memory_events_have_smt_errata(void **)
{
    enum { SANDY_BRIDGE = 0x206a7, IVY_TOWN = 0x306e4 };
    assert_errata(test_cpu_create_intel(SANDY_BRIDGE, 4), "loads", "BJ122");
    assert_errata(test_cpu_create_intel(IVY_TOWN, 4), "r01d3", "BV98");
    assert_errata(test_cpu_create_intel(SANDY_BRIDGE, 8), "loads", "none");
    assert_errata(test_cpu_create_intel(SANDY_BRIDGE, 4), "branches", "none");
    assert_errata(test_cpu_create_intel(SIGNATURE_SKYLAKE, 4), "loads", "none");
}

/* Leaf 1 has XSAVE and not OSXSAVE, as under the firmware's CR4. */
static void flops_includes_512_bit_operations_while_osxsave_is_clear(void **)
{
    static const char dump[] = "CPU 0:\n"
                               "0x00000000 0x00: eax=0x0000000d ebx=0x756e6547 ecx=0x6c65746e edx=0x49656e69\n"
                               "0x00000001 0x00: eax=0x00050657 ebx=0x00000000 ecx=0x14001000 edx=0x00000000\n"
                               "0x00000007 0x00: eax=0x00000000 ebx=0x00010000 ecx=0x00000000 edx=0x00000000\n"
                               "0x0000000a 0x00: eax=0x07300404 ebx=0x00000000 ecx=0x00000000 edx=0x00000603\n"
                               "0x0000000d 0x00: eax=0x000000e7 ebx=0x00000000 ecx=0x00000000 edx=0x00000000\n";
    struct error error;
    assert_true(replay_load_cpuid(dump, strlen(dump), REPLAY_FIRST_CPU, &error));
    struct test_cpu core = test_cpu_from_replay();
    struct evlist evlist = parse_valid_event(&core, "flops");
    const struct metric *flops = &evlist.metrics[0];
    char terms[128] = "";
    for (size_t i = 0; i < flops->event_count; i++)
        string_append_format(terms, sizeof terms, " %d*%lx", flops->formula.numerator[i],
                             evlist.events[flops->event_indices[i]].config);
    assert_string_equal(terms, " 1*3c7 2*4c7 4*18c7 8*60c7 16*80c7");
    assert_string_equal(flops->unit, "SSE and AVX operations");
    free_evlist(&evlist);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_keep_extended_unit_mask_when_unit_mask_is_zero),
        cmocka_unit_test(test_only_totals_lack_a_unit_mask),
        cmocka_unit_test(knights_landing_offcore_events_use_valid_bits),
        cmocka_unit_test(bartlett_lake_has_a_table),
        cmocka_unit_test(test_retire_events_have_zen_overcount_errata),
        cmocka_unit_test(test_memory_events_have_smt_errata),
        cmocka_unit_test(flops_includes_512_bit_operations_while_osxsave_is_clear),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
