/* Checks each built-in kernel's declaration against Zydis's decoding of its code, even if this CPU cannot run it. The
 * boot test checks the counts of kernels that branch. */
#include "tests/support/unit.h"

#include <string.h>

#include <Zydis/Zydis.h>

#include "bench/kernels/builtin.h"
#include "bench/studies/suite.h"
#include "lib/text/string_utils.h"
#include "pmu/cpu/features.h"

/* A kernel that uses one of `isa_sets` must require one of `features`. nullptr marks the x86-64 baseline. */
static const struct {
    const char *isa_sets, *features;
} isa_set_features[] = {
    { "I86 I186 I386 I486 I486REAL PENTIUMREAL PPRO CMOV LONGMODE SSE SSE2 SSE_PREFETCH FAT_NOP PAUSE", nullptr },
    { "SSEMXCSR", nullptr },
    { "SSE3", "pni" },
    { "SSSE3", "ssse3" },
    { "SSE4", "sse4_1" },
    { "SSE42", "sse4_2" },
    { "POPCNT", "popcnt" },
    { "LZCNT", "abm" },
    { "BMI1", "bmi1" },
    { "BMI2", "bmi2" },
    { "ADOX_ADCX", "adx" },
    { "MOVBE", "movbe" },
    { "CMPXCHG16B", "cx16" },
    { "RDTSCP", "rdtscp" },
    { "RDRAND", "rdrand" },
    { "SERIALIZE", "serialize" },
    { "AES", "aes" },
    { "PCLMULQDQ", "pclmulqdq" },
    { "SHA", "sha_ni" },
    { "GFNI", "gfni" },
    { "AVX", "avx avx2 fma f16c vaes vpclmulqdq" },
    { "AVX2", "avx2" },
    { "FMA", "fma" },
    { "F16C", "f16c" },
    { "VAES AVX512_VAES_512", "vaes" },
    { "VPCLMULQDQ AVX512_VPCLMULQDQ_512", "vpclmulqdq" },
    { "AVX512F_512 AVX512F_KOP",
      "avx512f avx512dq avx512bw avx512cd avx512ifma avx512vbmi avx512_vnni avx512_vpopcntdq" },
    { "AVX512DQ_512", "avx512dq" },
    { "AVX512BW_512", "avx512bw" },
    { "AVX512CD_512", "avx512cd" },
    { "AVX512_IFMA_512", "avx512ifma" },
    { "AVX512_VBMI_512", "avx512vbmi" },
    { "AVX512_VNNI_512", "avx512_vnni" },
    { "AVX512_VPOPCNTDQ_512", "avx512_vpopcntdq" },
};

static bool contains_any_feature(const char *required_features, const char *features)
{
    for (; *required_features; required_features += strspn(required_features, " ")) {
        char feature[FEATURE_NAME_SIZE] = "";
        memcpy(feature, required_features, strcspn(required_features, " "));
        if (string_find_token(features, feature) >= 0)
            return true;
        required_features += strlen(feature);
    }
    return false;
}

static bool is_declared(const char *isa_set, const char *required_features)
{
    for (size_t i = 0; i < ARRAY_LENGTH(isa_set_features); i++)
        if (string_find_token(isa_set_features[i].isa_sets, isa_set) >= 0)
            return !isa_set_features[i].features ||
                   contains_any_feature(required_features, isa_set_features[i].features);
    return false;
}

struct code_properties {
    uint64_t instructions;
    bool branches, privileged, writes_r15;
};

static struct code_properties decode_code(const struct builtin_kernel *builtin, const struct machine_code *code)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    struct code_properties decoded = {};
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    for (size_t offset = 0; offset < code->size; offset += instruction.length, decoded.instructions++) {
        if (!ZYAN_SUCCESS(
                ZydisDecoderDecodeFull(&decoder, code->bytes + offset, code->size - offset, &instruction, operands)))
            fail_msg("%s: no instruction at offset %zu", builtin->info.name, offset);
        const char *isa_set = ZydisISASetGetString(instruction.meta.isa_set);
        if (!is_declared(isa_set, builtin->info.required_features))
            fail_msg("%s uses %s, but its required features are '%s'", builtin->info.name, isa_set,
                     builtin->info.required_features);
        decoded.privileged |= (instruction.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) != 0;
        for (size_t i = 0; i < instruction.operand_count; i++) {
            if (operands[i].type != ZYDIS_OPERAND_TYPE_REGISTER ||
                !(operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
                continue;
            decoded.branches |= operands[i].reg.value == ZYDIS_REGISTER_RIP;
            decoded.writes_r15 |= ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operands[i].reg.value) ==
                                  ZYDIS_REGISTER_R15;
        }
    }
    return decoded;
}

static void test_declarations_match_the_code(void **)
{
    REGISTRY_FOR_EACH (kernels, struct builtin_kernel, slot) {
        const struct builtin_kernel *builtin = *slot;
        const char *name = builtin->info.name;
        struct code_properties body = decode_code(builtin, &builtin->body),
                               setup = decode_code(builtin, builtin->setup);
        if (body.branches != (builtin->branches > 0))
            fail_msg("%s declares %ju branches, but its code has %s", name, (uintmax_t)builtin->branches,
                     body.branches ? "some" : "none");
        if (!body.branches && body.instructions != builtin->instructions)
            fail_msg("%s declares %ju instructions, but its code has %ju", name, (uintmax_t)builtin->instructions,
                     (uintmax_t)body.instructions);
        if ((body.privileged || setup.privileged) && !(builtin->flags & BUILTIN_RING_0))
            fail_msg("%s has a privileged instruction but no BUILTIN_RING_0 flag", name);
        if (body.writes_r15)
            fail_msg("%s writes R15, the loop counter", name);
    }
}

static void test_required_features_are_known(void **)
{
    const struct cpu_features all_features = { .present = UINT64_MAX };
    char missing[FEATURE_NAME_SIZE];
    REGISTRY_FOR_EACH (kernels, struct builtin_kernel, slot)
        if (!has_cpu_features(&all_features, (*slot)->info.required_features, missing))
            fail_msg("%s needs the unknown feature %s", (*slot)->info.name, missing);
}

static void test_unknown_name_gets_suggestions(void **)
{
    struct error error;
    assert_true(suite_validate_pattern("IMUL_Latency", &error));
    assert_false(suite_validate_pattern("imul_latnecy", &error));
    assert_string_equal(error.message, "no kernel matches 'imul_latnecy': did you mean 'imul_latency'?");
    assert_false(suite_validate_pattern("pdep", &error));
    assert_string_equal(error.message, "no kernel matches 'pdep': did you mean 'pdep_latency' or 'pdep_throughput'?");
    assert_false(suite_validate_pattern("memory/imul*", &error));
    assert_string_equal(error.message, "no kernel matches 'memory/imul*': 'list kernels' lists them");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_declarations_match_the_code),
        cmocka_unit_test(test_required_features_are_known),
        cmocka_unit_test(test_unknown_name_gets_suggestions),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
