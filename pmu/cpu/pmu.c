#include "pmu/cpu/pmu.h"

#include <stdio.h>

#include "lib/text/string_utils.h"
#include "pmu/cpu/pmu_registers.h"

#define LEAF_7_EBX_HLE              BIT(4)
#define LEAF_7_EBX_RTM              BIT(11)
#define LEAF_7_EDX_RTM_ALWAYS_ABORT BIT(11)
#define LEAF_7_EDX_TSX_FORCE_ABORT  BIT(13)
#define LEAF_7_1_EAX_PERFMON_EXT    BIT(8)

#define LEAF_A_EAX_VERSION              BITS(7, 0)
#define LEAF_A_EAX_COUNTERS             BITS(15, 8)
#define LEAF_A_EAX_WIDTH                BITS(23, 16)
#define LEAF_A_EAX_EVENTS               BITS(31, 24)
#define LEAF_A_EDX_FIXED_COUNTERS       BITS(4, 0)
#define LEAF_A_EDX_FIXED_WIDTH          BITS(12, 5)
#define LEAF_A_EDX_ANYTHREAD_DEPRECATED BIT(15)

#define LEAF_23_EAX_COUNTERS_SUBLEAF BIT(1)
#define LEAF_23_EAX_EVENTS_SUBLEAF   BIT(3)
#define LEAF_23_EBX_UMASK2           BIT(0)
#define LEAF_23_EBX_EQ               BIT(1)

#define LEAF_80000001_ECX_PERF_CTR_EXT_CORE    BIT(23)
#define LEAF_80000001_ECX_PERF_CTR_EXT_LLC     BIT(28)
#define LEAF_80000021_EAX_LFENCE_ALWAYS_SERIAL BIT(2)
#define LEAF_80000022_EAX_PERFMON_V2           BIT(0)
#define LEAF_80000022_EBX_NUM_PERF_CTR_CORE    BITS(3, 0)

#define COMMON_CONFIG_BITS (EVTSEL_EVENT | EVTSEL_UMASK | EVTSEL_EDGE | EVTSEL_INV | EVTSEL_CMASK)

enum { COUNTER_WIDTH_MIN = 16, AMD_WIDTH = 48 };

static uint64_t make_counter_mask(uint64_t general, uint64_t fixed)
{
    return make_bit_field(GENERAL_COUNTERS, general) | make_bit_field(FIXED_COUNTERS, fixed);
}

/* Leaf 0x23 describes the current core; leaf 0xA gives only what all core types of a hybrid CPU have in common. */
static void read_extended_leaf(struct pmu *pmu)
{
    struct cpuid leaf =
        read_cpuid_leaf(7, 1).eax & LEAF_7_1_EAX_PERFMON_EXT ? read_cpuid_leaf(0x23, 0) : (struct cpuid){};
    if (leaf.eax & LEAF_23_EAX_COUNTERS_SUBLEAF) {
        struct cpuid counters = read_cpuid_leaf(0x23, 1);
        pmu->caps.enumerated = make_counter_mask(counters.eax, counters.ebx);
    }
    if (leaf.eax & LEAF_23_EAX_EVENTS_SUBLEAF)
        pmu->caps.architectural_events = read_cpuid_leaf(0x23, 3).eax;
    if (leaf.ebx & LEAF_23_EBX_UMASK2)
        pmu->caps.config_bits |= EVTSEL_UMASK2;
    if (leaf.ebx & LEAF_23_EBX_EQ)
        pmu->caps.config_bits |= EVTSEL_EQ;
}

static uint64_t get_leaf_a_counters(const struct cpu_identity *cpu, unsigned version, struct cpuid leaf)
{
    unsigned general = (unsigned)get_bit_field(LEAF_A_EAX_COUNTERS, leaf.eax);
    unsigned fixed = version >= 2 ? (unsigned)get_bit_field(LEAF_A_EDX_FIXED_COUNTERS, leaf.edx) : 0;
    /* Early Core 2 models report none of their three fixed counters. A hypervisor's count is not corrected. */
    if (version >= 2 && version <= 4 && (!cpu->under_hypervisor || cpu->emulated) && !leaf.edx)
        fixed = 3;
    /* No leaf enumerates the additional counters of Alder Lake and Raptor Lake P-cores. */
    if (cpu->hybrid && cpu->core_type == CORE_TYPE_CORE && general == 6 && fixed == 3) {
        general = 8;
        fixed = 4;
    }
    return make_counter_mask(make_low_mask(general), make_low_mask(fixed) | (version >= 5 ? leaf.ecx : 0));
}

static struct pmu enumerate_architectural_pmu(const struct cpu_identity *cpu)
{
    struct cpuid leaf = read_cpuid_leaf(0xa, 0);
    struct pmu pmu = {
        .caps.kind = PMU_INTEL,
        .caps.version = (unsigned)get_bit_field(LEAF_A_EAX_VERSION, leaf.eax),
        .caps.general_width = (unsigned)get_bit_field(LEAF_A_EAX_WIDTH, leaf.eax),
        .caps.fixed_width = (unsigned)get_bit_field(LEAF_A_EDX_FIXED_WIDTH, leaf.edx),
        .caps.architectural_events =
            ~leaf.ebx & (uint32_t)make_low_mask((unsigned)get_bit_field(LEAF_A_EAX_EVENTS, leaf.eax)),
        .caps.config_bits = COMMON_CONFIG_BITS,
    };
    if (!pmu.caps.version || pmu.caps.general_width < COUNTER_WIDTH_MIN || pmu.caps.general_width > 64)
        return (struct pmu){ .caps.kind = PMU_ABSENT };
    if (pmu.caps.fixed_width < COUNTER_WIDTH_MIN || pmu.caps.fixed_width > 64)
        pmu.caps.fixed_width = pmu.caps.general_width;
    pmu.caps.has_global_ctrl = pmu.caps.version >= 2;
    pmu.caps.needs_reset_sequence = cpu_is_intel_model(cpu, MODELS_NEHALEM);
    pmu.caps.enumerated = get_leaf_a_counters(cpu, pmu.caps.version, leaf);
    if (pmu.caps.version >= 5)
        read_extended_leaf(&pmu);
    /* Above these counter numbers, the computed MSR address belongs to another register. */
    pmu.caps.enumerated &= pmu.caps.version >= 6 ? make_counter_mask(make_low_mask(16), make_low_mask(8))
                                                 : make_counter_mask(make_low_mask(10), make_low_mask(7));

    struct cpuid features = read_cpuid_leaf(7, 0);
    if (pmu.caps.version >= 3 && !(leaf.edx & LEAF_A_EDX_ANYTHREAD_DEPRECATED))
        pmu.caps.config_bits |= EVTSEL_ANY;
    if (features.ebx & (LEAF_7_EBX_HLE | LEAF_7_EBX_RTM))
        pmu.caps.config_bits |= EVTSEL_IN_TX | EVTSEL_IN_TXCP;
    /* With this microcode the Skylake family keeps counter 3 for TSX. */
    if ((features.edx & LEAF_7_EDX_TSX_FORCE_ABORT) && !(features.edx & LEAF_7_EDX_RTM_ALWAYS_ABORT))
        pmu.state.reserved = pmu.caps.enumerated & BIT(3);
    /* Zhaoxin has Intel's registers, but only its instructions event has Intel's encoding. */
    if (cpu->vendor != VENDOR_INTEL)
        pmu.caps.architectural_events &= (uint32_t)BIT(ARCH_INSTRUCTIONS);
    return pmu;
}

static struct pmu enumerate_amd_pmu(const struct cpu_identity *cpu)
{
    struct pmu pmu = {
        .caps.kind = PMU_AMD_LEGACY,
        .caps.general_width = AMD_WIDTH,
        .caps.config_bits = COMMON_CONFIG_BITS | EVTSEL_EVENT_HIGH,
        .caps.full_width_writes = true,
        .caps.lfence_needs_de_cfg = cpu->family >= 0x10 && cpu->family != 0x11 &&
                                    !(read_cpuid_leaf(0x80000021, 0).eax & LEAF_80000021_EAX_LFENCE_ALWAYS_SERIAL),
        .state.merge_needs_third_counter = cpu->under_hypervisor && !cpu->emulated,
        .caps.enumerated = make_low_mask(4),
    };
    if (!(read_cpuid_leaf(0x80000001, 0).ecx & LEAF_80000001_ECX_PERF_CTR_EXT_CORE))
        return pmu;
    pmu.caps.kind = PMU_AMD_EXTENDED;
    pmu.caps.enumerated = make_low_mask(6);
    struct cpuid leaf = read_cpuid_leaf(0x80000022, 0);
    if (leaf.eax & LEAF_80000022_EAX_PERFMON_V2) {
        pmu.caps.kind = PMU_AMD_V2;
        pmu.caps.has_global_ctrl = true;
        pmu.caps.enumerated = make_low_mask((unsigned)get_bit_field(LEAF_80000022_EBX_NUM_PERF_CTR_CORE, leaf.ebx));
    }
    return pmu;
}

bool cpu_enumerates_l3_pmu(const struct cpu_identity *cpu)
{
    return cpu_is_zen(cpu) && (read_cpuid_leaf(0x80000001, 0).ecx & LEAF_80000001_ECX_PERF_CTR_EXT_LLC);
}

struct pmu enumerate_pmu(const struct cpu_identity *cpu)
{
    struct pmu pmu = cpu_is_amd_or_hygon(cpu) ? enumerate_amd_pmu(cpu) : enumerate_architectural_pmu(cpu);
    pmu.state.usable = pmu.caps.enumerated & ~pmu.state.reserved;
    pmu.state.has_l3 = cpu_enumerates_l3_pmu(cpu);
    return pmu;
}

void pmu_format_name(const struct pmu *pmu, char *name, size_t size)
{
    static const char *const names[] = {
        [PMU_ABSENT] = "none",
        [PMU_AMD_LEGACY] = "amd-legacy",
        [PMU_AMD_EXTENDED] = "amd-ext",
        [PMU_AMD_V2] = "amd-v2",
    };
    if (pmu->caps.kind == PMU_INTEL)
        (void)snprintf(name, size, "intel-v%u", pmu->caps.version);
    else
        (void)snprintf(name, size, "%s", names[pmu->caps.kind]);
}

const char *format_counter_name(unsigned counter, char name[COUNTER_NAME_SIZE])
{
    (void)snprintf(name, COUNTER_NAME_SIZE, "%s%u", counter_is_fixed(counter) ? "fixed" : "general",
                   counter % FIRST_FIXED_COUNTER);
    return name;
}

const char *format_counter_set(uint64_t counter_mask, char buffer[COUNTER_SET_STRING_SIZE])
{
    *buffer = '\0';
    for (unsigned first = find_next_bit(counter_mask, 0), end; first < COUNTER_INDEX_COUNT;
         first = find_next_bit(counter_mask, end)) {
        char name[COUNTER_NAME_SIZE];
        end = MIN(find_next_bit(~counter_mask, first),
                  counter_is_fixed(first) ? COUNTER_INDEX_COUNT : FIRST_FIXED_COUNTER);
        string_append_format(buffer, COUNTER_SET_STRING_SIZE, "%s%s", *buffer ? " " : "",
                             format_counter_name(first, name));
        if (end > first + 1)
            string_append_format(buffer, COUNTER_SET_STRING_SIZE, "-%u", (end - 1) % FIRST_FIXED_COUNTER);
    }
    return buffer;
}
