#include "pmu/cpu/register_fields.h"

#include "pmu/cpu/msr.h"
#include "pmu/cpu/pmu_registers.h"

#define LEAF_1_ECX_PDCM          BIT(15)
#define LEAF_7_1_EAX_PERFMON_EXT BIT(8)

struct field_definition {
    const char *name;
    uint8_t high_bit, low_bit;
};

#define FLAG(name, bit) { name, bit, bit }
#define DECODE(list, register_name, value, ...)                                                                        \
    decode_register(list, register_name, value, (const struct field_definition[]){ __VA_ARGS__, {} })

static void decode_register(struct register_field_list *list, const char *register_name, uint64_t value,
                            const struct field_definition *field)
{
    for (; field->name && list->count < REGISTER_FIELDS_MAX; field++)
        list->fields[list->count++] =
            (struct register_field_value){ register_name, field->name, field->high_bit, field->low_bit,
                                           get_bit_field(BITS(field->high_bit, field->low_bit), value) };
}

static void decode_leaf_a(struct register_field_list *list)
{
    struct cpuid leaf = read_cpuid_leaf(0xa, 0);
    DECODE(list, "CPUID.0AH:EAX", leaf.eax, { "VERSION", 7, 0 }, { "NUM_GP_CTRS", 15, 8 }, { "GP_CTR_WIDTH", 23, 16 },
           { "EVENT_ENUM_LENGTH", 31, 24 });
    if (!leaf.eax)
        return;
    size_t first_event = list->count;
    DECODE(list, "CPUID.0AH:EBX", leaf.ebx, FLAG("CORE_CYC_NA", 0), FLAG("INTR_RET_NA", 1), FLAG("REF_CYC_NA", 2),
           FLAG("LLC_CYC_NA", 3), FLAG("LLC_MISSES_NA", 4), FLAG("BR_INSTR_RET_NA", 5), FLAG("BR_MISPRED_RET_NA", 6),
           FLAG("SLOTS_NA", 7), FLAG("BACKEND_NA", 8), FLAG("BADSPEC_NA", 9), FLAG("FRONTEND_NA", 10),
           FLAG("RETIRING_NA", 11), FLAG("LBR_INSERTS_NA", 12));
    /* A 0 beyond EVENT_ENUM_LENGTH does not mean that the event is available. */
    list->count = MIN(list->count, first_event + (leaf.eax >> 24));
    DECODE(list, "CPUID.0AH:ECX", leaf.ecx, { "FIXED_CTR_MASK", 31, 0 });
    DECODE(list, "CPUID.0AH:EDX", leaf.edx, { "NUM_FIXED_CTR", 4, 0 }, { "FIXED_CTR_WIDTH", 12, 5 },
           FLAG("ANYTHREAD_DEPRECATION", 15));
}

static void decode_leaf_23(struct register_field_list *list)
{
    struct cpuid leaf = read_cpuid_leaf(0x23, 0), counters = read_cpuid_leaf(0x23, 1),
                 reload = read_cpuid_leaf(0x23, 2);
    DECODE(list, "CPUID.23H.00H:EAX", leaf.eax, { "SUBLEAF_MASK", 31, 0 });
    DECODE(list, "CPUID.23H.00H:EBX", leaf.ebx, FLAG("UNITMASK2", 0), FLAG("EQ", 1));
    DECODE(list, "CPUID.23H.00H:ECX", leaf.ecx, { "SLOTS_PER_CYC", 7, 0 });
    if (leaf.eax & BIT(1)) {
        DECODE(list, "CPUID.23H.01H:EAX", counters.eax, { "GP_COUNTERS", 31, 0 });
        DECODE(list, "CPUID.23H.01H:EBX", counters.ebx, { "FIXED_COUNTERS", 31, 0 });
    }
    if (leaf.eax & BIT(2)) {
        DECODE(list, "CPUID.23H.02H:EAX", reload.eax, { "ACR_GP_RELOAD", 31, 0 });
        DECODE(list, "CPUID.23H.02H:EBX", reload.ebx, { "ACR_FIXED_RELOAD", 31, 0 });
        DECODE(list, "CPUID.23H.02H:ECX", reload.ecx, { "ACR_GP_TRIGGER", 31, 0 });
        DECODE(list, "CPUID.23H.02H:EDX", reload.edx, { "ACR_FIXED_TRIGGER", 31, 0 });
    }
    if (leaf.eax & BIT(3))
        DECODE(list, "CPUID.23H.03H:EAX", read_cpuid_leaf(0x23, 3).eax, FLAG("CORE_CYC", 0), FLAG("INSTR_RET", 1),
               FLAG("REF_CYC", 2), FLAG("LLC_REF", 3), FLAG("LLC_MISSES", 4), FLAG("BR_INSTR_RET", 5),
               FLAG("BR_MISPRED_RET", 6), FLAG("SLOTS", 7), FLAG("BACKEND", 8), FLAG("BADSPEC", 9),
               FLAG("FRONTEND", 10), FLAG("RETIRING", 11), FLAG("LBR_INSERTS", 12));
}

static void decode_intel_registers(const struct cpu_identity *cpu, struct register_field_list *list)
{
    uint32_t features = read_cpuid_leaf(1, 0).ecx, core_type = read_cpuid_leaf(0x1a, 0).eax;
    DECODE(list, "CPUID.01H:ECX", features, FLAG("PDCM", 15));
    decode_leaf_a(list);
    if (core_type)
        DECODE(list, "CPUID.1AH:EAX", core_type, { "CORE_NATIVE_MODEL_ID", 23, 0 }, { "CORE_TYPE", 31, 24 });
    if (read_cpuid_leaf(7, 1).eax & LEAF_7_1_EAX_PERFMON_EXT)
        decode_leaf_23(list);
    uint64_t value;
    if ((features & LEAF_1_ECX_PDCM) && read_msr_safe(IA32_PERF_CAPABILITIES, &value))
        DECODE(list, "IA32_PERF_CAPABILITIES", value, { "LBR_FMT", 5, 0 }, FLAG("PEBS_TRAP", 6),
               FLAG("PEBS_ARCH_REG", 7), { "PEBS_FMT", 11, 8 }, FLAG("SMM_FREEZE", 12), FLAG("FW_WRITE", 13),
               FLAG("PEBS_BASELINE", 14), FLAG("PERF_METRICS_AVAILABLE", 15), FLAG("PEBS_OUTPUT_PT_AVAIL", 16),
               FLAG("PEBS_TIMING_INFO", 17), FLAG("RDPMC_METRICS_CLEAR", 19));
    if (cpu->vendor == VENDOR_INTEL && read_msr_safe(IA32_MISC_ENABLE, &value))
        DECODE(list, "IA32_MISC_ENABLE", value, FLAG("Performance Monitoring Available", 7),
               FLAG("Branch Trace Storage Unavailable", 11), FLAG("PEBS Unavailable", 12));
}

static void decode_amd_registers(struct register_field_list *list)
{
    DECODE(list, "CPUID_Fn80000001_ECX", read_cpuid_leaf(0x80000001, 0).ecx, FLAG("IBS", 10),
           FLAG("PerfCtrExtCore", 23), FLAG("PerfCtrExtDF", 24), FLAG("PerfTsc", 27), FLAG("PerfCtrExtLLC", 28));
    DECODE(list, "CPUID_Fn80000008_EBX", read_cpuid_leaf(0x80000008, 0).ebx, FLAG("InstRetCntMsr", 1),
           FLAG("RDPRU", 4));
    uint32_t ibs = read_cpuid_leaf(0x8000001b, 0).eax;
    if (ibs)
        DECODE(list, "CPUID_Fn8000001B_EAX", ibs, FLAG("IBSFFV", 0), FLAG("FetchSam", 1), FLAG("OpSam", 2),
               FLAG("RdWrOpCnt", 3), FLAG("OpCnt", 4), FLAG("BrnTrgt", 5), FLAG("OpCntExt", 6),
               FLAG("RipInvalidChk", 7));
    struct cpuid leaf = read_cpuid_leaf(0x80000022, 0);
    DECODE(list, "CPUID_Fn80000022_EAX", leaf.eax, FLAG("PerfMonV2", 0), FLAG("LbrStack", 1),
           FLAG("LbrAndPmcFreeze", 2));
    if (!leaf.eax)
        return;
    DECODE(list, "CPUID_Fn80000022_EBX", leaf.ebx, { "NumPerfCtrCore", 3, 0 }, { "LbrStackSize", 9, 4 },
           { "NumPerfCtrNB", 15, 10 }, { "NumPerfCtrUmc", 23, 16 });
    DECODE(list, "CPUID_Fn80000022_ECX", leaf.ecx, { "ActiveUmcMask", 31, 0 });
}

void read_pmu_register_fields(const struct cpu_identity *cpu, struct register_field_list *list)
{
    list->count = 0;
    if (!cpu_is_amd_or_hygon(cpu))
        decode_intel_registers(cpu, list);
    else
        decode_amd_registers(list);
}
