/* The guest's CPUID: the dump's identity, caches and PMU, with QEMU's instruction sets and topology. */
#include "tools/sim/cpu_model.h"

#include <string.h>

#define ALL           UINT32_MAX
#define ALL_REGISTERS { ALL, ALL, ALL, ALL }
#define MASK(flags)   ((uint32_t)(flags))

/* The source of each bit of a leaf. Bits in neither mask are the AND of both sources; leaves without a rule are
 * zero. */
static const struct sim_cpuid_rule {
    uint32_t first, last;
    bool has_subleaves;
    struct sim_leaf from_dump, from_qemu;
} rules[] = {
    { 0x0, 0x0, false, .from_dump = ALL_REGISTERS },
    /* Dump: speed steps, thermal control, PDCM. QEMU: APIC identity, OSXSAVE, hypervisor, HTT. */
    { 0x1, 0x1, false, .from_dump = { ALL, 0, MASK(FLAG(7) | FLAG(8) | FLAG(15)), MASK(FLAG(22) | FLAG(29)) },
      .from_qemu = { 0, ALL, MASK(FLAG(27) | FLAG(31)), MASK(FLAG(28)) } },
    { 0x2, 0x2, false, .from_dump = ALL_REGISTERS },
    { 0x4, 0x4, true, .from_dump = ALL_REGISTERS },
    { 0x5, 0x5, false, .from_qemu = ALL_REGISTERS },
    /* Thermal sensors, turbo and base HWP; APERF and MPERF. */
    { 0x6, 0x6, false, .from_dump = { 0xD7, 0xF, 1, 0 } },
    { 0x7, 0x7, true, .from_dump = {} },
    { 0xA, 0xA, false, .from_dump = ALL_REGISTERS },
    { 0xB, 0xB, true, .from_qemu = ALL_REGISTERS },
    { 0xD, 0xD, true, .from_qemu = ALL_REGISTERS },
    { 0x18, 0x18, true, .from_dump = ALL_REGISTERS },
    { 0x1A, 0x1A, false, .from_dump = ALL_REGISTERS },
    { 0x23, 0x23, true, .from_dump = ALL_REGISTERS },
    { 0x80000000, 0x80000000, false, .from_dump = ALL_REGISTERS },
    /* Topology, and the extended core, fabric and L3 counters. */
    { 0x80000001, 0x80000001, false, .from_dump = { ALL, ALL, MASK(SPAN(24, 22) | FLAG(28)), 0 },
      .from_qemu = { .edx = MASK(FLAG(11)) } },
    { 0x80000002, 0x80000006, false, .from_dump = ALL_REGISTERS },
    /* P-states, invariant TSC, boost, read-only APERF, RAPL. */
    { 0x80000007, 0x80000007, false, .from_dump = { .edx = MASK(SPAN(10, 7) | FLAG(14)) } },
    /* Dump: IRPERF. QEMU: address sizes and core count. */
    { 0x80000008, 0x80000008, false, .from_dump = { .ebx = MASK(FLAG(1)) }, .from_qemu = { ALL, 0, ALL, 0 } },
    { 0x8000000A, 0x8000000A, false, .from_qemu = ALL_REGISTERS },
    { 0x80000019, 0x8000001A, false, .from_dump = ALL_REGISTERS },
    { 0x8000001D, 0x8000001D, true, .from_dump = ALL_REGISTERS },
    /* lfence serialises; prefetch control. */
    { 0x80000021, 0x80000021, false, .from_dump = { .eax = MASK(FLAG(2) | FLAG(13)) } },
    /* PerfMonV2 with its core and fabric counters, but no LBR or memory-controller counters. */
    { 0x80000022, 0x80000022, false, .from_dump = { 1, MASK(SPAN(3, 0) | SPAN(15, 10)), 0, 0 } },
    { 0x80000026, 0x80000026, true, .from_dump = ALL_REGISTERS },
};

struct sim_topology {
    uint32_t apic_id, thread_bits, package_bits, threads, package_threads;
};

static struct sim_topology read_topology(sim_native_cpuid *native, void *vcpu)
{
    struct sim_leaf core = native(vcpu, 0xB, 0), package = native(vcpu, 0xB, 1);
    return (struct sim_topology){ core.edx, SLICE(core.eax, 4, 0), SLICE(package.eax, 4, 0), SLICE(core.ebx, 15, 0),
                                  SLICE(package.ebx, 15, 0) };
}

unsigned sim_cpuid_get_package(sim_native_cpuid *native, void *vcpu)
{
    struct sim_topology topology = read_topology(native, vcpu);
    return topology.apic_id >> topology.package_bits;
}

static uint32_t merge_register(uint32_t dump, uint32_t qemu, uint32_t from_dump, uint32_t from_qemu)
{
    return (dump & from_dump) | (qemu & from_qemu) | (dump & qemu);
}

static void replace_bits(uint32_t *destination, unsigned top, unsigned bottom, uint64_t value)
{
    *destination = MASK((*destination & ~SPAN(top, bottom)) | ((value << bottom) & SPAN(top, bottom)));
}

/* A package has one last-level cache; the other caches belong to a core. */
static void apply_topology(struct sim_leaf *result, uint32_t leaf, uint32_t subleaf, struct sim_topology topology)
{
    if ((leaf == 4 || leaf == 0x8000001D) && SLICE(result->eax, 4, 0)) {
        bool shared = SLICE(result->eax, 7, 5) >= 3;
        replace_bits(&result->eax, 25, 14, FLAG(shared ? topology.package_bits : topology.thread_bits) - 1);
        if (leaf == 4)
            replace_bits(&result->eax, 31, 26, FLAG(topology.package_bits - topology.thread_bits) - 1);
    } else if (leaf == 0x8000001E) {
        result->eax = topology.apic_id;
        replace_bits(&result->ebx, 7, 0,
                     (topology.apic_id & (FLAG(topology.package_bits) - 1)) >> topology.thread_bits);
        replace_bits(&result->ebx, 15, 8, topology.threads - 1);
        replace_bits(&result->ecx, 7, 0, topology.apic_id >> topology.package_bits);
    } else if (leaf == 0x80000026 && SLICE(result->ecx, 15, 8)) {
        replace_bits(&result->eax, 4, 0, subleaf ? topology.package_bits : topology.thread_bits);
        replace_bits(&result->ebx, 15, 0, subleaf ? topology.package_threads : topology.threads);
        result->edx = topology.apic_id;
    }
}

static void apply_pmu(struct sim_leaf *result, const struct sim_cpu_model *model, uint32_t leaf, uint32_t subleaf)
{
    if (leaf == 7) {
        struct sim_leaf dump = sim_model_get_leaf(model, leaf, subleaf);
        if (subleaf == 0) {
            result->eax = dump.eax;
            result->edx |= dump.edx & MASK(FLAG(11) | FLAG(13) | FLAG(15)); /* the TSX abort bits; hybrid */
        } else if (subleaf == 1) {
            result->eax |= dump.eax & MASK(FLAG(8)); /* leaf 0x23 exists */
        }
    } else if (leaf == 0xA && model->version) {
        replace_bits(&result->eax, 23, 16, model->general_width);
        if (SLICE(result->edx, 12, 5))
            replace_bits(&result->edx, 12, 5, model->fixed_width);
    }
}

/* Without TCG's signature, this prefix of the brand string is all that marks the results as simulated. */
static struct sim_leaf get_prefixed_brand(const struct sim_cpu_model *model, uint32_t leaf)
{
    static const char prefix[] = "Simulated ";
    struct sim_leaf original[4] = {}, prefixed[3] = {};
    for (uint32_t i = 0; i < COUNT_OF(prefixed); i++)
        original[i] = sim_model_get_leaf(model, 0x80000002 + i, 0);
    const char *brand = (const char *)original + strspn((const char *)original, " ");
    if (!*brand)
        brand = "CPU";
    snprintf((char *)prefixed, sizeof prefixed, "%s%.37s", prefix,
             brand + (strncmp(brand, prefix, strlen(prefix)) ? 0 : strlen(prefix)));
    return prefixed[leaf - 0x80000002];
}

struct sim_leaf sim_cpuid_get_leaf(const struct sim_cpu_model *model, sim_native_cpuid *native, void *vcpu,
                                   uint32_t leaf, uint32_t subleaf)
{
    bool visible = !model->hypervisor_hidden && (native(vcpu, 1, 0).ecx & FLAG(31));
    bool needs_prefix = !visible || !native(vcpu, 0x40000000, 0).ebx;
    if (leaf >= 0x80000002 && leaf <= 0x80000004 && needs_prefix)
        return get_prefixed_brand(model, leaf);
    if (leaf >> 28 == 4 && visible)
        return leaf <= 0x40000001 ? native(vcpu, leaf, subleaf) : (struct sim_leaf){};
    if (leaf > sim_model_get_leaf(model, leaf & 0x80000000, 0).eax) {
        if (model->uarch & ANY_AMD)
            return (struct sim_leaf){};
        leaf = sim_model_get_leaf(model, 0, 0).eax; /* Intel repeats its highest leaf. */
    }
    if (leaf == 0x1F)
        leaf = 0xB;

    struct sim_leaf result = {};
    for (const struct sim_cpuid_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (leaf < rule->first || leaf > rule->last)
            continue;
        struct sim_leaf dump = sim_model_get_leaf(model, leaf, rule->has_subleaves ? subleaf : 0), qemu = {};
        if (leaf <= native(vcpu, leaf & 0x80000000, 0).eax)
            qemu = native(vcpu, leaf, subleaf);
        result = (struct sim_leaf){ merge_register(dump.eax, qemu.eax, rule->from_dump.eax, rule->from_qemu.eax),
                                    merge_register(dump.ebx, qemu.ebx, rule->from_dump.ebx, rule->from_qemu.ebx),
                                    merge_register(dump.ecx, qemu.ecx, rule->from_dump.ecx, rule->from_qemu.ecx),
                                    merge_register(dump.edx, qemu.edx, rule->from_dump.edx, rule->from_qemu.edx) };
    }
    if (leaf == 7 && subleaf == 0 && model->has_avx512)
        result.ebx |= MASK(LEAF_7_AVX512F);
    if (leaf == 0xD && subleaf == 0 && model->has_avx512)
        result.eax |= MASK(XCR0_AVX512);
    if (leaf == 0x80000000 && result.eax < 0x80000004 && needs_prefix)
        result.eax = 0x80000004;
    if (leaf == 1 && !visible)
        result.ecx &= ~MASK(FLAG(31));
    apply_topology(&result, leaf, subleaf, read_topology(native, vcpu));
    apply_pmu(&result, model, leaf, subleaf);
    return result;
}
