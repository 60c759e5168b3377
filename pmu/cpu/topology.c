#include "pmu/cpu/topology.h"

uint32_t topology_get_l3_domain(const struct cpu_identity *cpu, uint32_t apic_id)
{
    enum { LAST_ZEN1_MODEL = 0x1f, ZEN1_CCX_BITS = 3, CACHES_MAX = 16 };
    /* On Zen 1, disabled cores leave gaps in the APIC IDs that CACHE_EAX_SHARING does not include. */
    if (cpu->vendor == VENDOR_HYGON ||
        (cpu->vendor == VENDOR_AMD && cpu->family == CPU_FAMILY_ZEN && cpu->model <= LAST_ZEN1_MODEL))
        return apic_id >> ZEN1_CCX_BITS;
    uint64_t level = 0, sharing_count = 1;
    for (uint32_t subleaf = 0; subleaf < CACHES_MAX; subleaf++) {
        uint32_t cache = read_cpuid_leaf(cpu_is_amd_or_hygon(cpu) ? LEAF_AMD_CACHES : LEAF_CACHES, subleaf).eax;
        if (!get_bit_field(CACHE_EAX_TYPE, cache))
            break;
        if (get_bit_field(CACHE_EAX_LEVEL, cache) > level) {
            level = get_bit_field(CACHE_EAX_LEVEL, cache);
            sharing_count = get_bit_field(CACHE_EAX_SHARING, cache) + 1;
        }
    }
    /* Returns the domain's lowest APIC ID, not a shifted ID: core types of a hybrid CPU can report different widths. */
    uint32_t id_count = 1;
    while (id_count < sharing_count)
        id_count *= 2;
    return apic_id & ~(id_count - 1);
}
