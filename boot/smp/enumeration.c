#include "boot/smp/enumeration.h"

#include <stdlib.h>

#include "boot/smp/processor.h"
#include "pmu/cpu/identity.h"

#define LEAF_1_EBX_APIC_ID BITS(31, 24)
#define LEAF_TOPOLOGY      0xb
#define LEAF_TOPOLOGY_V2   0x1f
#define TOPOLOGY_EAX_SHIFT BITS(4, 0)
#define TOPOLOGY_EBX_COUNT BITS(15, 0)

/* Skips the APs that the firmware reports as disabled or unhealthy. */
static void enumerate_processors(struct mp_services *services, UINTN count, UINTN bsp_number)
{
    for (UINTN number = 0; number < count; number++) {
        struct mp_processor_information info;
        if (services->GetProcessorInfo(services, number, &info) != EFI_SUCCESS ||
            (number != bsp_number && (~info.StatusFlag & (MP_ENABLED | MP_HEALTHY))))
            continue;
        if (number == bsp_number) {
            processors.bsp_index = processors.count;
            processors.services = services;
        }
        processors.list[processors.count++] =
            (struct processor){ .firmware_index = number,
                                .topology = { (uint32_t)info.ProcessorId, info.Package, info.Core, info.Thread } };
    }
}

/* The low bits of an APIC ID that number the threads of a core, and those of a package. */
struct apic_id_layout {
    unsigned thread_bits, package_bits;
    unsigned thread_count; /* Of the calling CPU's core; 0 if CPUID has no topology leaf. */
};

static struct apic_id_layout read_apic_id_layout(void)
{
    enum { LEVELS_MAX = 8 };
    uint32_t leaf = read_cpuid_leaf(LEAF_TOPOLOGY_V2, 0).ebx ? LEAF_TOPOLOGY_V2 : LEAF_TOPOLOGY;
    struct cpuid level = read_cpuid_leaf(leaf, 0);
    struct apic_id_layout layout = { .thread_bits = (unsigned)get_bit_field(TOPOLOGY_EAX_SHIFT, level.eax),
                                     .thread_count = (unsigned)get_bit_field(TOPOLOGY_EBX_COUNT, level.ebx) };
    for (uint32_t next = 1; next <= LEVELS_MAX && level.ebx; level = read_cpuid_leaf(leaf, next++))
        layout.package_bits = (unsigned)get_bit_field(TOPOLOGY_EAX_SHIFT, level.eax);
    return layout;
}

/* EDK II reports the location 0/0/0 for every CPU if CPUID's HTT flag is clear. */
static bool is_firmware_topology_valid(struct apic_id_layout layout)
{
    for (unsigned i = 0; i < processors.count; i++) {
        for (unsigned earlier = 0; earlier < i; earlier++) {
            const struct cpu_topology *a = &processors.list[i].topology, *b = &processors.list[earlier].topology;
            bool are_siblings = are_smt_siblings(a, b);
            if ((are_siblings && a->thread == b->thread) ||
                (layout.thread_count && are_siblings != !((a->apic_id ^ b->apic_id) >> layout.thread_bits)))
                return false;
        }
    }
    return true;
}

/* Without a topology leaf each CPU becomes a package, as a clear HTT flag specifies. */
static void derive_topology_from_apic_ids(struct apic_id_layout layout)
{
    for (unsigned i = 0; i < processors.count; i++) {
        struct cpu_topology *topology = &processors.list[i].topology;
        topology->package = topology->apic_id >> layout.package_bits;
        topology->core = topology->apic_id % (1U << layout.package_bits) >> layout.thread_bits;
        topology->thread = topology->apic_id % (1U << layout.thread_bits);
    }
}

bool find_processors(void)
{
    struct mp_services *services;
    UINTN count = 0, enabled, bsp_number = 0;
    if (firmware.boot->LocateProtocol(&(EFI_GUID)MP_SERVICES_GUID, nullptr, (void **)&services) != EFI_SUCCESS ||
        services->WhoAmI(services, &bsp_number) != EFI_SUCCESS ||
        services->GetNumberOfProcessors(services, &count, &enabled) != EFI_SUCCESS)
        count = 0;
    processors.list = calloc(count + 1, sizeof *processors.list);
    if (!processors.list)
        return false;
    enumerate_processors(services, count, bsp_number);
    if (!processors.services) {
        processors.count = 1;
        uint32_t apic_id = (uint32_t)get_bit_field(LEAF_1_EBX_APIC_ID, read_cpuid_leaf(1, 0).ebx);
        processors.list[0] = (struct processor){ .topology.apic_id = apic_id };
    }
    struct apic_id_layout layout = read_apic_id_layout();
    if (!is_firmware_topology_valid(layout))
        derive_topology_from_apic_ids(layout);
    unsigned madt_count = firmware_read_madt().cpu_count;
    processors.unavailable_count = madt_count - MIN(madt_count, processors.count);
    processors.may_hide_siblings = (!processors.services || processors.unavailable_count) && layout.thread_count != 1;
    return true;
}
