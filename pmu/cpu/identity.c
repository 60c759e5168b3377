#include "pmu/cpu/identity.h"

#include <stdio.h>
#include <string.h>

#include "lib/text/string_utils.h"

#define LEAF_RANGE      BITS(31, 16)
#define LEAF_HYPERVISOR 0x40000000
#define LEAF_BRAND      0x80000002

#define LEAF_1_EAX_STEPPING        BITS(3, 0)
#define LEAF_1_EAX_MODEL           BITS(7, 4)
#define LEAF_1_EAX_FAMILY          BITS(11, 8)
#define LEAF_1_EAX_EXTENDED_MODEL  BITS(19, 16)
#define LEAF_1_EAX_EXTENDED_FAMILY BITS(27, 20)
#define LEAF_1_ECX_HYPERVISOR      BIT(31)
#define LEAF_7_EDX_HYBRID          BIT(15)
#define LEAF_1A_EAX_NATIVE_MODEL   BITS(23, 0)
#define LEAF_1A_EAX_CORE_TYPE      BITS(31, 24)

struct cpuid read_cpuid_leaf(uint32_t leaf, uint32_t subleaf)
{
    uint32_t range = leaf & (uint32_t)LEAF_RANGE;
    uint32_t max_leaf = cpu_read_cpuid(range, 0).eax;
    return (max_leaf & LEAF_RANGE) == range && leaf <= max_leaf ? cpu_read_cpuid(leaf, subleaf) : (struct cpuid){};
}

static void read_brand_string(struct cpu_identity *cpu)
{
    struct cpuid leaves[] = { read_cpuid_leaf(LEAF_BRAND, 0), read_cpuid_leaf(LEAF_BRAND + 1, 0),
                              read_cpuid_leaf(LEAF_BRAND + 2, 0) };
    const char *brand = (const char *)leaves;
    size_t length = 0;
    for (size_t i = 0; i < sizeof leaves && brand[i]; i++)
        if (brand[i] != ' ' || (length && cpu->name[length - 1] != ' '))
            cpu->name[length++] = brand[i];
    if (length && cpu->name[length - 1] == ' ')
        cpu->name[--length] = '\0';
    if (!length)
        (void)snprintf(cpu->name, sizeof cpu->name, "%s family %u model %u", cpu->vendor_id, cpu->family, cpu->model);
}

struct cpu_identity read_cpu_identity(void)
{
    struct cpu_identity cpu = {};
    struct cpuid vendor = cpu_read_cpuid(0, 0);
    memcpy(cpu.vendor_id, (uint32_t[]){ vendor.ebx, vendor.edx, vendor.ecx }, 3 * sizeof(uint32_t));
    cpu.vendor = (enum cpu_vendor)(VENDOR_INTEL + string_find_token(CPU_VENDOR_IDS, cpu.vendor_id));

    struct cpuid version = read_cpuid_leaf(1, 0);
    cpu.stepping = (unsigned)get_bit_field(LEAF_1_EAX_STEPPING, version.eax);
    cpu.model = (unsigned)get_bit_field(LEAF_1_EAX_MODEL, version.eax);
    cpu.family = (unsigned)get_bit_field(LEAF_1_EAX_FAMILY, version.eax);
    if (cpu.family == 0xf)
        cpu.family += (unsigned)get_bit_field(LEAF_1_EAX_EXTENDED_FAMILY, version.eax);
    if (cpu.family >= 6)
        cpu.model += (unsigned)get_bit_field(LEAF_1_EAX_EXTENDED_MODEL, version.eax) << 4;
    read_brand_string(&cpu);

    if (cpu.vendor == VENDOR_INTEL) {
        uint32_t leaf_1a = read_cpuid_leaf(0x1a, 0).eax;
        cpu.hybrid = read_cpuid_leaf(7, 0).edx & LEAF_7_EDX_HYBRID;
        cpu.core_type = (enum core_type)get_bit_field(LEAF_1A_EAX_CORE_TYPE, leaf_1a);
        cpu.native_model = (unsigned)get_bit_field(LEAF_1A_EAX_NATIVE_MODEL, leaf_1a);
    }

    cpu.under_hypervisor = version.ecx & LEAF_1_ECX_HYPERVISOR;
    if (cpu.under_hypervisor) {
        struct cpuid leaf = cpu_read_cpuid(LEAF_HYPERVISOR, 0);
        uint32_t id_registers[] = { leaf.ebx, leaf.ecx, leaf.edx };
        memcpy(cpu.hypervisor_id, id_registers, sizeof id_registers);
        cpu.emulated = strcmp(cpu.hypervisor_id, "TCGTCGTCGTCG") == 0;
    }
    return cpu;
}

bool cpu_is_intel_model(const struct cpu_identity *cpu, const char *models)
{
    return cpu->vendor == VENDOR_INTEL && cpu->family == 6 && cpu->model && strchr(models, (int)cpu->model);
}

/* The first row that matches applies. A lower width than the true one only makes the check less sensitive. */
static const struct nop_width_entry {
    enum cpu_vendor vendor;
    unsigned family_min;
    const char *models; /* One byte each; nullptr for all. */
    double width;
} nop_widths[] = {
    { VENDOR_AMD, 0x1a, nullptr, 7.6 },
    { VENDOR_AMD, CPU_FAMILY_ZEN3, nullptr, 6 },
    { VENDOR_AMD, CPU_FAMILY_ZEN, nullptr, 4.8 },
    { VENDOR_HYGON, 0x18, nullptr, 4.8 },
    { VENDOR_INTEL, 0x12, nullptr, 0 },
    { VENDOR_INTEL, 6, "\x8f\xcf\xad\xae\x97\x9a\xb7\xba\xbf\xaa\xac\xd7", 5.5 }, /* Golden Cove, Redwood Cove */
    { VENDOR_INTEL, 6, "\x6a\x6c\x7d\x7e\x8c\x8d\xa7", 4.8 },                     /* Sunny Cove, Willow Cove */
    { VENDOR_INTEL, 6, "\x1a\x1e\x1f\x25\x2c\x2e\x2f\x2a\x2d\x3a\x3e", 3.8 },     /* Nehalem to Ivy Bridge */
    { VENDOR_INTEL, 6, "\x3c\x3f\x45\x46\x3d\x47\x4f\x56\x4e\x5e\x55\x8e\x9e\xa5\xa6", 3.9 }, /* Haswell to Skylake */
};

double get_known_nop_width(const struct cpu_identity *cpu)
{
    /* A hybrid's E cores have no sibling, and a guest may not be told which type it runs on. */
    if (cpu->core_type == CORE_TYPE_ATOM)
        return 0;
    for (const struct nop_width_entry *row = nop_widths; row < nop_widths + ARRAY_LENGTH(nop_widths); row++)
        if (cpu->vendor == row->vendor && cpu->family >= row->family_min &&
            (!row->models || cpu_is_intel_model(cpu, row->models)))
            return row->width;
    return 0;
}
