/* Other tools' event spellings: against libpfm4 where it has the form, else against perf's terms. */
#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/text/string_utils.h"
#include "pmu/cpu/pmu_registers.h"
#include "pmu/events/lookup.h"
#include "pmu/events/parse_events.h"
#include "pmu/events/parse_list.h"
#include "tests/support/cpus.h"
#include "tests/support/unit.h"

static struct test_cpu core;
static struct evlist evlist;

static void select_cpu(struct test_cpu cpu)
{
    core = cpu;
    core.pmu.state.clocks.present = true;
    core.pmu.state.sensors.energy_msrs[ENERGY_PACKAGE] = 0x611;
    core.pmu.state.sensors.energy_msrs[ENERGY_CORES] = 0x639;
    evlist = create_evlist(&core.cpu, &core.pmu, RINGS_ALL);
}

static int select_skylake(void **)
{
    select_cpu(test_cpu_create_intel(SIGNATURE_SKYLAKE, 4));
    return 0;
}

static struct hw_event parse_valid_event(const char *spec)
{
    struct parsed_metric parsed;
    struct error error;
    if (!parse_event(&evlist, spec, &parsed, (char[EVENT_SPEC_SIZE]){}, &error))
        fail_msg("%s: %s", spec, error.message);
    return parsed.events[0];
}

static void assert_same_event(const char *spec, const char *expected_spec)
{
    struct hw_event actual = parse_valid_event(spec), expected = parse_valid_event(expected_spec);
    if (!is_same_event(&actual, &expected))
        fail_msg("%s differs from %s", spec, expected_spec);
}

static void assert_event_error(const char *spec, const char *expected)
{
    struct parsed_metric parsed;
    struct error error = {};
    if (parse_event(&evlist, spec, &parsed, (char[EVENT_SPEC_SIZE]){}, &error) || !strstr(error.message, expected))
        fail_msg("%s: expected an error with '%s', actual: '%s'", spec, expected, error.message);
}

static void assert_libpfm_encoding(const char *spec)
{
    uint64_t codes[4] = {};
    pfm_pmu_encode_arg_t encoding = { .codes = codes, .count = ARRAY_LENGTH(codes), .size = sizeof encoding };
    if (pfm_get_os_event_encoding(spec, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &encoding) != PFM_SUCCESS)
        fail_msg("libpfm4 rejects %s", spec);
    struct hw_event event = parse_valid_event(spec);
    uint64_t select = event.config | EVTSEL_EN | EVTSEL_INT | (event.rings & RINGS_USER ? EVTSEL_USR : 0) |
                      (event.rings & RINGS_KERNEL ? EVTSEL_OS : 0);
    if (select != codes[0] || event.extra_value != codes[1])
        fail_msg("%s: expected %#lx %#lx, actual %#lx %#lx", spec, codes[0], codes[1], select, event.extra_value);
    if (encoding.count > 1)
        return;
    char raw[EVENT_NAME_SIZE];
    (void)snprintf(raw, sizeof raw, "%#lx", codes[0]);
    struct hw_event raw_event = parse_valid_event(raw);
    assert_int_equal(raw_event.config, event.config);
    assert_int_equal(raw_event.rings, event.rings);
}

static void test_encodings_match_libpfm(void **)
{
    static const char *const names[] = { "UOPS_ISSUED:ANY", "uops_issued.any", "BR_INST_RETIRED:NEAR_TAKEN",
                                         "OFFCORE_RESPONSE_0.OTHER.ANY_RESPONSE",
                                         "OFFCORE_RESPONSE_0:OTHER:ANY_RESPONSE" };
    static const char *const fields[] = { "",   ":c=1",     ":c=0x10:i",    ":c=1:i=1:e", ":e=1:c=255",
                                          ":t", ":t=0:i=n", ":C=2:I=y:t=1", ":intx",      ":intx=1:intxcp" };
    static const char *const rings[] = { "", ":u", ":k", ":u=1", ":k=1", ":u=1:k=0", ":u=0:k=1", ":u:k" };
    assert_int_equal(setenv("LIBPFM_FORCE_PMU", "skl", 1), 0);
    assert_int_equal(pfm_initialize(), PFM_SUCCESS);
    for (size_t name = 0; name < ARRAY_LENGTH(names); name++)
        for (size_t i = 0; i < ARRAY_LENGTH(fields) * ARRAY_LENGTH(rings); i++) {
            char spec[EVENT_SPEC_SIZE];
            (void)snprintf(spec, sizeof spec, "%s%s%s", names[name], fields[i / ARRAY_LENGTH(rings)],
                           rings[i % ARRAY_LENGTH(rings)]);
            assert_libpfm_encoding(spec);
        }
    pfm_terminate();
}

static void test_pmu_tools_and_vtune_modifiers(void **)
{
    assert_same_event("UOPS_ISSUED.ANY:c1", "cpu/event=0x0e,umask=1,cmask=1/");
    assert_same_event("UOPS_ISSUED.ANY:c12:i1:e1", "cpu/event=0x0e,umask=1,cmask=12,inv,edge/");
    assert_same_event("UOPS_ISSUED.ANY:cmask=2:inv=yes:sa=1000", "cpu/event=0x0e,umask=1,cmask=2,inv/");
    assert_same_event("UOPS_ISSUED.ANY:amt1:SUP", "cpu/event=0x0e,umask=1,any/k");
    assert_same_event("UOPS_ISSUED.STALL_CYCLES:i0", "cpu/event=0x0e,umask=1,cmask=1/");
    assert_same_event("EXE_ACTIVITY.3_PORTS_UTIL:u0x80", "cpu/event=0xa6,umask=0x80/");
    assert_same_event("OFFCORE_RESPONSE:ocr_msr_val=0x10001", "cpu/event=0xb7,umask=1,offcore_rsp=0x10001/");
    assert_same_event("branches:USER", "branches:u");
    assert_same_event("branches:USR=no", "branches:k");
    assert_same_event("branches:OS=no", "branches:u");
    assert_same_event("branches:USR=yes:OS=yes", "branches");
    assert_same_event("cpu/branches/e", "branches");
    assert_same_event("branches:upp", "branches:u");
}

static void test_fields_keep_counter_constraints(void **)
{
    assert_int_equal(parse_valid_event("cycles:c1").counter_mask & FIXED_COUNTERS, 0);
    assert_int_equal(parse_valid_event("C4.00.CTR=1:c1").counter_mask, BIT(1));
    assert_int_equal(parse_valid_event("branches:intxcp").counter_mask, BIT(2));
}

static void test_event_select_rings(void **)
{
    assert_same_event("0x4300C0", "r00c0");
    assert_same_event("0x4100C0", "r00c0:u");
    assert_same_event("0x4200C0", "r00c0:k");
    assert_same_event("0x4300C0:k", "r00c0:k");
    assert_same_event("0x20c4", "r20c4");
    assert_event_error("0x4000C0", "no ring");
    assert_event_error("0x4100C0:k", "exclude");
}

static void test_offcore_names(void **)
{
    const char *name = "OFFCORE_RESPONSE.DEMAND_RFO.L3_HIT.SNOOP_HITM";
    assert_same_event("OFFCORE_RESPONSE_1.DEMAND_RFO.L3_HIT.SNOOP_HITM", name);
    assert_same_event("OFFCORE_RESPONSE:request=DEMAND_RFO:response=L3_HIT.SNOOP_HITM", name);
    assert_event_error("OFFCORE_RESPONSE:request=DEMAND_RFO", "unknown event");
    assert_event_error("OFFCORE_RESPONSE_2.DEMAND_RFO.ANY_RESPONSE", "unknown event");
    select_cpu(test_cpu_create_intel(SIGNATURE_SAPPHIRE_RAPIDS, 8));
    assert_same_event("offcore_response:request=demand_rfo:response=dram:u", "OCR.DEMAND_RFO.DRAM:u");
}

static void test_msr_and_power_pmus(void **)
{
    assert_same_event("msr/tsc/", "tsc");
    assert_same_event("msr/aperf,name=a/", "aperf");
    assert_same_event("msr/event=0x02/", "mperf");
    assert_same_event("msr/smi/", "msr_34");
    assert_same_event("power/energy-pkg/", "energy-pkg");
    assert_same_event("power/event=1/", "energy-cores");
    assert_event_error("power/energy-ram/", "has energy-cores, energy-pkg");
    assert_event_error("msr/cycles/", "unsupported event");
    assert_event_error("msr/tsc,aperf/", "one event");
    select_cpu(test_cpu_create_amd(SIGNATURE_ZEN4));
    assert_same_event("power_core/energy-core/", "energy-cores");
    assert_event_error("power/energy-cores/", "unsupported event");
}

static void test_inexact_forms_are_errors(void **)
{
    assert_event_error("branches:e", "write e=1");
    assert_event_error("branches:I", "not supported");
    assert_event_error("branches:percore", "not supported");
    assert_event_error("branches:u=0", "no ring");
    assert_event_error("branches:USR=no:OS=no", "no ring");
    assert_event_error("branches:c", "needs a number");
    assert_event_error("branches:c256", "too wide");
    assert_event_error("branches:i2", "takes 0, 1");
    assert_event_error("branches:c1:c2", "two values");
    assert_event_error("ipc:c1", "single event");
    assert_event_error("tsc:c1", "single event");
    assert_event_error("ref-cycles:c1", "fixed counter");
    select_cpu(test_cpu_create_intel(0x306c3, 4)); /* Haswell */
    assert_same_event("L2_LINES_IN:E", "L2_LINES_IN.E");
    assert_event_error("L2_LINES_IN:E:S", "second unit mask");
    select_cpu(test_cpu_create_amd(SIGNATURE_ZEN4));
    assert_event_error("branches:t", "no field any");
}

static void test_fields_make_an_event_nondeterministic(void **)
{
    assert_true(is_deterministic_event("instructions:u=1"));
    assert_false(is_deterministic_event("instructions:c1"));
    assert_false(is_deterministic_event("instructions:t"));
}

static void test_expectation_ends_after_modifiers(void **)
{
    assert_int_equal(get_event_spec_length("a:c=1:i=1=5,b=2", ",=@"), strlen("a:c=1:i=1"));
    assert_int_equal(get_event_spec_length("a:c=1@loop=5", ",=@"), strlen("a:c=1"));
    assert_int_equal(get_event_spec_length("a:u=5,b=2", ",=@"), strlen("a:u"));
}

/* Later versions of libpfm4 request an oversized allocation when a PMU is forced, and handle its failure. */
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1";
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(test_encodings_match_libpfm, select_skylake),
        cmocka_unit_test_setup(test_pmu_tools_and_vtune_modifiers, select_skylake),
        cmocka_unit_test_setup(test_fields_keep_counter_constraints, select_skylake),
        cmocka_unit_test_setup(test_event_select_rings, select_skylake),
        cmocka_unit_test_setup(test_offcore_names, select_skylake),
        cmocka_unit_test_setup(test_msr_and_power_pmus, select_skylake),
        cmocka_unit_test_setup(test_inexact_forms_are_errors, select_skylake),
        cmocka_unit_test(test_fields_make_an_event_nondeterministic),
        cmocka_unit_test(test_expectation_ends_after_modifiers),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
