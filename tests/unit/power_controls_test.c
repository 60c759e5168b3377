/* The MSR bits that each CPU generation gets for its prefetchers, turbo and P-state. */
#include <string.h>

#include "lib/text/string_utils.h"
#include "pmu/cpu/msr.h"
#include "pmu/power/power_controls.h"
#include "tests/support/cpus.h"
#include "tests/support/unit.h"
#include "tools/pmuboot/os/cpu_replay.h"

enum { P_CORE = 0x40000000, E_CORE = 0x20000000 };
enum { CONROE = 0x6f6, NEHALEM = 0x106a5, WESTMERE = 0x206c2, BAY_TRAIL = 0x30673, KNIGHTS_LANDING = 0x50671 };
enum { ALDER_LAKE = 0x90672, METEOR_LAKE = 0xa06a4, PANTHER_LAKE = 0xc06c2, SIERRA_FOREST = 0xa06f3 };

static struct error error;

/* An Intel CPU with SpeedStep and turbo. `leaf_1a` is that leaf's EAX. */
static struct cpu_identity replay_intel(uint32_t signature, uint32_t leaf_1a, const char *msrs)
{
    char dump[512] = "";
    string_append_format(dump, sizeof dump,
                         "CPU 0:\n0x00000000 0x00: eax=0x0000001a ebx=0x756e6547 ecx=0x6c65746e edx=0x49656e69\n"
                         "0x00000001 0x00: eax=0x%08x ebx=0x00000000 ecx=0x00000080 edx=0x00000000\n"
                         "0x00000006 0x00: eax=0x00000002 ebx=0x00000000 ecx=0x00000000 edx=0x00000000\n"
                         "0x0000001a 0x00: eax=0x%08x ebx=0x00000000 ecx=0x00000000 edx=0x00000000\n",
                         signature, leaf_1a);
    static const char common_msrs[] = "0x1a0 0x10000\n0xce 0x80000001800\n";
    assert_true(replay_load_cpuid(dump, strlen(dump), REPLAY_FIRST_CPU, &error));
    assert_true(replay_load_msrs(common_msrs, strlen(common_msrs), &error));
    assert_true(replay_load_msrs(msrs, strlen(msrs), &error));
    return read_cpu_identity();
}

/* "ADDRESS=BITS/MASK" for each setting, or the error message. */
static const char *format_settings(bool succeeded, const struct msr_setting settings[CONTROL_MSRS_MAX])
{
    static char buffer[256];
    *buffer = '\0';
    for (size_t i = 0; i < CONTROL_MSRS_MAX && settings[i].mask; i++)
        string_append_format(buffer, sizeof buffer, "%s%x=%lx/%lx", i ? " " : "", settings[i].address, settings[i].bits,
                             settings[i].mask);
    return succeeded ? buffer : error.message;
}

static void each_generation_gets_all_of_its_prefetchers(void **)
{
#define ATOM_L2_OFF " 1320=80000000000/80000000000 1321=10000000000/10000000000"
    static const char writable[] = "0x1a4 0x0\n0x1320 0x0\n";
    static const struct {
        uint32_t signature, leaf_1a;
        const char *msrs, *list, *expected;
    } cases[] = {
        { CONROE, 0, "", "off", "1a0=a000080200/a000080200" },
        { SIGNATURE_SKYLAKE, 0, writable, "off", "1a4=f/f" },
        { KNIGHTS_LANDING, 0, writable, "l2=off", "1a4=2/2" },
        { BAY_TRAIL, 0, writable, "off", "1a4=5/5" },
        { SIGNATURE_SAPPHIRE_RAPIDS, 0, writable, "off", "1a4=2f/2f" },
        { ALDER_LAKE, P_CORE | 1, writable, "off,l2-amp=on", "1a4=f/2f" },
        { ALDER_LAKE, E_CORE | 1, writable, "off", "1a4=3d/3d" ATOM_L2_OFF },
        { ALDER_LAKE, E_CORE | 1, "", "off", "1a4=2d/2d 1321=10000000000/10000000000" },
        { METEOR_LAKE, P_CORE | 2, writable, "off", "1a4=1ff/1ff" },
        { METEOR_LAKE, P_CORE | 2, "", "off", "1a4=2f/2f" },
        { METEOR_LAKE, E_CORE | 2, "", "off", "1a4=1ff/1ff" ATOM_L2_OFF },
        { SIERRA_FOREST, 0, "", "llc-stream=on", "1320=0/80000000000" },
        { PANTHER_LAKE, E_CORE | 4, "", "off", "1a4=11ff/11ff" ATOM_L2_OFF },
        { PANTHER_LAKE, E_CORE | 4, "", "l2=off", "1a4=1001/1001" },
        { SIGNATURE_SKYLAKE, 0, "", "l2-amp=off",
          "expected on, off, NAME=on or NAME=off, where NAME is one of l2 l2-adjacent l1 l1-ip" },
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct cpu_identity cpu = replay_intel(cases[i].signature, cases[i].leaf_1a, cases[i].msrs);
        struct msr_setting settings[CONTROL_MSRS_MAX] = {};
        assert_string_equal(format_settings(get_prefetch_settings(&cpu, cases[i].list, settings, &error), settings),
                            cases[i].expected);
        uint64_t value;
        if (read_msr_safe(0x1a4, &value))
            assert_int_equal(value, 0);
    }
}

static void assert_starts_with(const char *actual, const char *expected)
{
    if (!string_has_prefix(actual, expected))
        fail_msg("expected \"%s\", got \"%s\"", expected, actual);
}

static void turbo_and_pstate_follow_each_model_s_layout(void **)
{
#define VOLTAGE     "on this CPU a ratio in IA32_PERF_CTL needs a matching voltage"
#define OUT_OF_BAND "firmware controls P-states out of band"
#define TURBO_OFF   "199=100000000/100000000"
    static const struct {
        uint32_t signature;
        const char *msrs, *turbo_on, *turbo_off, *pstate_12;
    } cases[] = {
        { SIGNATURE_SKYLAKE, "0x1ad 0x1b1c\n0x1aa 0x40100\n", "199=1c00/10000ff00", TURBO_OFF, "199=c00/ff00" },
        { NEHALEM, "0x1ad 0x191a\n", "199=1a/1000000ff", TURBO_OFF, "199=c/ff" },
        { WESTMERE, "0x1ad 0x191a\n", "199=1a/1000000ff", TURBO_OFF, "199=c/ff" },
        { KNIGHTS_LANDING, "0x1ad 0x0f04\n", "199=f00/10000ff00", TURBO_OFF, "199=c00/ff00" },
        { BAY_TRAIL, "", VOLTAGE, TURBO_OFF, VOLTAGE },
        { CONROE, "", VOLTAGE, TURBO_OFF, VOLTAGE },
        { SIGNATURE_SAPPHIRE_RAPIDS, "0x1ad 0x30\n0x1aa 0x403040\n", "199=3000/10000ff00", TURBO_OFF, "199=c00/ff00" },
        { SIGNATURE_SAPPHIRE_RAPIDS, "0x1aa 0x100\n", OUT_OF_BAND, OUT_OF_BAND, OUT_OF_BAND },
        { SIGNATURE_CASCADE_LAKE, "0x1aa 0x40000\n", OUT_OF_BAND, OUT_OF_BAND, OUT_OF_BAND },
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct cpu_identity cpu = replay_intel(cases[i].signature, 0, cases[i].msrs);
        struct msr_setting settings[CONTROL_MSRS_MAX] = {};
        assert_starts_with(format_settings(get_turbo_setting(&cpu, true, settings, &error), settings),
                           cases[i].turbo_on);
        assert_starts_with(format_settings(get_turbo_setting(&cpu, false, settings, &error), settings),
                           cases[i].turbo_off);
        assert_starts_with(format_settings(get_pstate_setting(&cpu, 12, settings, &error), settings),
                           cases[i].pstate_12);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_generation_gets_all_of_its_prefetchers),
        cmocka_unit_test(turbo_and_pstate_follow_each_model_s_layout),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
