#include <Zydis/Zydis.h>

#include "lib/formats/instruction_length.h"
#include "tests/support/cpus.h"
#include "tests/support/unit.h"

static void test_lengths_match_zydis(void **)
{
    static const uint8_t leading_bytes[] = { 0x0f, 0x66, 0x67, 0xf2, 0xf3, 0x48, 0x41,
                                             0xc4, 0xc5, 0x62, 0x8f, 0x38, 0x3a };
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    uint64_t seed = 2;
    unsigned valid_count = 0;
    for (unsigned iteration = 0; iteration < 600000; iteration++) {
        uint8_t bytes[15];
        unsigned leading_count = test_random_generate_below(&seed, 4);
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = i < leading_count ? leading_bytes[test_random_generate_below(&seed, sizeof leading_bytes)]
                                         : (uint8_t)test_random_generate(&seed);
        ZydisDecodedInstruction decoded;
        if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, bytes, sizeof bytes, &decoded)) ||
            decoded.meta.isa_ext == ZYDIS_ISA_EXT_KNC || decoded.meta.isa_ext == ZYDIS_ISA_EXT_KNCE ||
            decoded.meta.isa_ext == ZYDIS_ISA_EXT_KNCV)
            continue;
        valid_count++;
        if (get_instruction_length(bytes, sizeof bytes) != decoded.length ||
            get_instruction_length(bytes, decoded.length - 1U))
            fail_msg("%02x %02x %02x %02x %02x has %u bytes", bytes[0], bytes[1], bytes[2], bytes[3], bytes[4],
                     decoded.length);
    }
    assert_in_range(valid_count, 300001, SIZE_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_lengths_match_zydis),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
