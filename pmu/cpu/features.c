#include "pmu/cpu/features.h"

#include <stdio.h>
#include <string.h>

#include "pmu/cpu/topology.h"

#define LEAF_EXTENDED_FEATURES 0x80000001
#define LEAF_AMD_L1            0x80000005
#define LEAF_AMD_L2_L3         0x80000006
enum { LEAF_FEATURES = 1, LEAF_STRUCTURED_FEATURES = 7, LEAF_XSAVE = 0xd, LEAF_TLBS = 0x18 };

/* The XSAVE state components that an instruction set needs. */
enum { STATE_AVX = 0x06, STATE_AVX512 = 0xe6 };
/* Not OSXSAVE, which mirrors CR4 and is clear in the image unless the core is acquired. */
#define FEATURES_ECX_XSAVE BIT(26)

enum cpuid_register { EAX, EBX, ECX, EDX };

static const struct cpuid_feature {
    const char *name;
    uint32_t leaf;
    enum cpuid_register reg;
    unsigned bit;
    uint32_t xsave_mask;
} feature_table[] = {
    { "pni", LEAF_FEATURES, ECX, 0, 0 },
    { "pclmulqdq", LEAF_FEATURES, ECX, 1, 0 },
    { "ssse3", LEAF_FEATURES, ECX, 9, 0 },
    { "fma", LEAF_FEATURES, ECX, 12, STATE_AVX },
    { "cx16", LEAF_FEATURES, ECX, 13, 0 },
    { "sse4_1", LEAF_FEATURES, ECX, 19, 0 },
    { "sse4_2", LEAF_FEATURES, ECX, 20, 0 },
    { "movbe", LEAF_FEATURES, ECX, 22, 0 },
    { "popcnt", LEAF_FEATURES, ECX, 23, 0 },
    { "aes", LEAF_FEATURES, ECX, 25, 0 },
    { "avx", LEAF_FEATURES, ECX, 28, STATE_AVX },
    { "f16c", LEAF_FEATURES, ECX, 29, STATE_AVX },
    { "rdrand", LEAF_FEATURES, ECX, 30, 0 },
    { "bmi1", LEAF_STRUCTURED_FEATURES, EBX, 3, 0 },
    { "avx2", LEAF_STRUCTURED_FEATURES, EBX, 5, STATE_AVX },
    { "bmi2", LEAF_STRUCTURED_FEATURES, EBX, 8, 0 },
    { "avx512f", LEAF_STRUCTURED_FEATURES, EBX, 16, STATE_AVX512 },
    { "avx512dq", LEAF_STRUCTURED_FEATURES, EBX, 17, STATE_AVX512 },
    { "adx", LEAF_STRUCTURED_FEATURES, EBX, 19, 0 },
    { "avx512ifma", LEAF_STRUCTURED_FEATURES, EBX, 21, STATE_AVX512 },
    { "avx512cd", LEAF_STRUCTURED_FEATURES, EBX, 28, STATE_AVX512 },
    { "sha_ni", LEAF_STRUCTURED_FEATURES, EBX, 29, 0 },
    { "avx512bw", LEAF_STRUCTURED_FEATURES, EBX, 30, STATE_AVX512 },
    { "avx512vbmi", LEAF_STRUCTURED_FEATURES, ECX, 1, STATE_AVX512 },
    { "gfni", LEAF_STRUCTURED_FEATURES, ECX, 8, 0 },
    { "vaes", LEAF_STRUCTURED_FEATURES, ECX, 9, STATE_AVX },
    { "vpclmulqdq", LEAF_STRUCTURED_FEATURES, ECX, 10, STATE_AVX },
    { "avx512_vnni", LEAF_STRUCTURED_FEATURES, ECX, 11, STATE_AVX512 },
    { "avx512_vpopcntdq", LEAF_STRUCTURED_FEATURES, ECX, 14, STATE_AVX512 },
    { "serialize", LEAF_STRUCTURED_FEATURES, EDX, 14, 0 },
    { "abm", LEAF_EXTENDED_FEATURES, ECX, 5, 0 },
    { "syscall", LEAF_EXTENDED_FEATURES, EDX, 11, 0 },
    { "pdpe1gb", LEAF_EXTENDED_FEATURES, EDX, 26, 0 },
    { "rdtscp", LEAF_EXTENDED_FEATURES, EDX, 27, 0 },
};
static_assert(ARRAY_LENGTH(feature_table) <= 64, "a feature is a bit of features.present");

static uint64_t read_instruction_sets(void)
{
    bool has_xsave = read_cpuid_leaf(LEAF_FEATURES, 0).ecx & FEATURES_ECX_XSAVE;
    uint32_t xsave_mask = has_xsave ? read_cpuid_leaf(LEAF_XSAVE, 0).eax : 0;
    uint64_t present = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(feature_table); i++) {
        struct cpuid leaf = read_cpuid_leaf(feature_table[i].leaf, 0);
        const uint32_t outputs[] = { leaf.eax, leaf.ebx, leaf.ecx, leaf.edx };
        if ((outputs[feature_table[i].reg] & BIT(feature_table[i].bit)) &&
            (xsave_mask & feature_table[i].xsave_mask) == feature_table[i].xsave_mask)
            present |= BIT(i);
    }
    return present;
}

/* Fields of LEAF_CACHES and LEAF_AMD_CACHES. Each holds its count minus 1. */
#define CACHE_EBX_LINE_SIZE  BITS(11, 0)
#define CACHE_EBX_PARTITIONS BITS(21, 12)
#define CACHE_EBX_WAYS       BITS(31, 22)
enum { TYPE_NONE, TYPE_DATA, TYPE_INSTRUCTION, TYPE_UNIFIED, TYPE_LOAD_ONLY };
enum { SUBLEAVES_MAX = 32 };

static void read_cache_leaf(struct cpu_features *features, uint32_t leaf)
{
    for (uint32_t subleaf = 0; subleaf < SUBLEAVES_MAX; subleaf++) {
        struct cpuid cache = read_cpuid_leaf(leaf, subleaf);
        uint64_t type = get_bit_field(CACHE_EAX_TYPE, cache.eax), level = get_bit_field(CACHE_EAX_LEVEL, cache.eax);
        if (type == TYPE_NONE)
            return;
        if (type != TYPE_INSTRUCTION && level >= 1 && level <= CACHE_LEVELS)
            features->data_cache[level - 1] =
                (get_bit_field(CACHE_EBX_WAYS, cache.ebx) + 1) * (get_bit_field(CACHE_EBX_PARTITIONS, cache.ebx) + 1) *
                (get_bit_field(CACHE_EBX_LINE_SIZE, cache.ebx) + 1) * ((uint64_t)cache.ecx + 1);
    }
}

#define TLB_EBX_4K_PAGES BIT(0)
#define TLB_EBX_WAYS     BITS(31, 16)
#define TLB_EDX_TYPE     BITS(4, 0)
#define TLB_EDX_LEVEL    BITS(7, 5)

static void read_intel_tlbs(struct cpu_features *features)
{
    uint32_t last_subleaf = MIN(read_cpuid_leaf(LEAF_TLBS, 0).eax, SUBLEAVES_MAX);
    for (uint32_t subleaf = 0; subleaf <= last_subleaf; subleaf++) {
        struct cpuid tlb = read_cpuid_leaf(LEAF_TLBS, subleaf);
        uint64_t type = get_bit_field(TLB_EDX_TYPE, tlb.edx), level = get_bit_field(TLB_EDX_LEVEL, tlb.edx);
        bool serves_loads = type == TYPE_DATA || type == TYPE_UNIFIED || type == TYPE_LOAD_ONLY;
        if (serves_loads && (tlb.ebx & TLB_EBX_4K_PAGES) && level >= 1 && level <= ARRAY_LENGTH(features->data_tlb))
            features->data_tlb[level - 1] += (unsigned)get_bit_field(TLB_EBX_WAYS, tlb.ebx) * tlb.ecx;
    }
}

#define LEAF_AMD_FEATURES_2        0x80000021
#define FEATURES_2_L2_TLB_SIZE_X32 BIT(14)
#define L1_EBX_L1_DTLB_4K_SIZE     BITS(23, 16)
#define L1_ECX_L1_DC_SIZE          BITS(31, 24) /* KiB */
#define L2_L3_EBX_L2_DTLB_4K_SIZE  BITS(27, 16)
#define L2_L3_ECX_L2_SIZE          BITS(31, 16) /* KiB */
#define L2_L3_EDX_L3_SIZE          BITS(31, 18) /* Units of 512 KiB, for the whole package. */

static void read_amd_sizes(struct cpu_features *features)
{
    struct cpuid l1 = read_cpuid_leaf(LEAF_AMD_L1, 0), l2_l3 = read_cpuid_leaf(LEAF_AMD_L2_L3, 0);
    unsigned unit = read_cpuid_leaf(LEAF_AMD_FEATURES_2, 0).eax & FEATURES_2_L2_TLB_SIZE_X32 ? 32 : 1;
    features->data_tlb[0] = (unsigned)get_bit_field(L1_EBX_L1_DTLB_4K_SIZE, l1.ebx);
    features->data_tlb[1] = (unsigned)get_bit_field(L2_L3_EBX_L2_DTLB_4K_SIZE, l2_l3.ebx) * unit;
    features->data_cache[0] = get_bit_field(L1_ECX_L1_DC_SIZE, l1.ecx) * KIB;
    features->data_cache[1] = get_bit_field(L2_L3_ECX_L2_SIZE, l2_l3.ecx) * KIB;
    features->data_cache[2] = get_bit_field(L2_L3_EDX_L3_SIZE, l2_l3.edx) * 512 * KIB;
    read_cache_leaf(features, LEAF_AMD_CACHES); /* If present, this leaf gives the L3 size of this CCX. */
}

struct cpu_features read_cpu_features(void)
{
    struct cpu_features features = { .present = read_instruction_sets() };
    struct cpu_identity cpu = read_cpu_identity();
    if (cpu_is_amd_or_hygon(&cpu)) {
        read_amd_sizes(&features);
    } else {
        read_cache_leaf(&features, LEAF_CACHES);
        read_intel_tlbs(&features);
    }
    return features;
}

bool has_cpu_features(const struct cpu_features *features, const char *names, char missing_name[FEATURE_NAME_SIZE])
{
    while (*names) {
        size_t length = strcspn(names, " ");
        (void)snprintf(missing_name, FEATURE_NAME_SIZE, "%.*s", (int)length, names);
        size_t index = 0;
        while (index < ARRAY_LENGTH(feature_table) && strcmp(feature_table[index].name, missing_name) != 0)
            index++;
        if (index == ARRAY_LENGTH(feature_table) || !(features->present & BIT(index)))
            return false;
        names += length + (names[length] == ' ');
    }
    return true;
}
