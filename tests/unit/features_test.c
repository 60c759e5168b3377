#include <stdio.h>
#include <string.h>

#include "pmu/cpu/features.h"
#include "tests/support/unit.h"
#include "tools/pmuboot/os/cpu_replay.h"

static struct cpu_features read_features_from_dump(const char *dump, size_t size)
{
    struct error error;
    if (!replay_load_cpuid(dump, size, REPLAY_FIRST_CPU, &error))
        fail_msg("%s", error.message);
    return read_cpu_features();
}

/* CPUID leaf 1 says AVX and FMA, and leaf 7 says AVX-512 and BMI2; XSAVE can hold AVX state, but no more. */
static void test_instruction_set_requires_xsave_state(void **)
{
    static const char dump[] = "CPU 0:\n"
                               "   0x00000000 0x00: eax=0x0000000d ebx=0x756e6547 ecx=0x6c65746e edx=0x49656e69\n"
                               "   0x00000001 0x00: eax=0x000506e3 ebx=0x00000000 ecx=0x1c001000 edx=0x00000000\n"
                               "   0x00000007 0x00: eax=0x00000000 ebx=0x00010100 ecx=0x00000000 edx=0x00000000\n"
                               "   0x0000000d 0x00: eax=0x00000007 ebx=0x00000000 ecx=0x00000000 edx=0x00000000\n";
    struct cpu_features features = read_features_from_dump(dump, strlen(dump));
    char missing[FEATURE_NAME_SIZE];
    assert_true(has_cpu_features(&features, "", missing));
    assert_true(has_cpu_features(&features, "avx fma bmi2", missing));
    assert_false(has_cpu_features(&features, "avx avx512f aes", missing));
    assert_string_equal(missing, "avx512f");
    assert_int_equal(features.data_cache[0], 0);
}

static void test_cache_and_tlb_sizes_of_real_cpus(void **)
{
    static const struct {
        const char *name;
        uint64_t kib[CACHE_LEVELS];
        unsigned tlb[2];
    } cpus[] = {
        { "conroe", { 32, 4096, 0 }, { 0, 0 } },
        { "skylake", { 32, 256, 6144 }, { 0, 0 } },
        { "alderlake", { 48, 1280, 18432 }, { 64, 2048 } }, /* Its leaf 18H says 4 ways of 16 sets. */
        { "k10", { 64, 512, 6144 }, { 48, 512 } },
        { "zen2-rome", { 32, 512, 16384 }, { 64, 2048 } },
        { "zen5-turin", { 48, 1024, 32768 }, { 96, 4096 } },
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cpus); i++) {
        static char dump[1 << 16];
        (void)snprintf(dump, sizeof dump, "../shared/cpus/%s.cpuid", cpus[i].name);
        FILE *file = fopen(dump, "r");
        if (!file) {
            skip();
            return;
        }
        size_t size = fread(dump, 1, sizeof dump, file);
        (void)fclose(file);
        struct cpu_features features = read_features_from_dump(dump, size);
        for (size_t level = 0; level < CACHE_LEVELS; level++)
            assert_int_equal(features.data_cache[level], cpus[i].kib[level] * KIB);
        assert_int_equal(features.data_tlb[0], cpus[i].tlb[0]);
        assert_int_equal(features.data_tlb[1], cpus[i].tlb[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_instruction_set_requires_xsave_state),
        cmocka_unit_test(test_cache_and_tlb_sizes_of_real_cpus),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
