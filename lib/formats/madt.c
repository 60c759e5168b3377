#include "lib/formats/madt.h"

#include <string.h>

enum { ENTRIES_OFFSET = 44, ENTRY_HEADER_SIZE = 2, CPU_ENABLED = 1, XAPIC_BROADCAST_ID = 0xff, RTC_IRQ = 8 };
enum { TYPE_LOCAL_APIC, TYPE_IO_APIC, TYPE_SOURCE_OVERRIDE, TYPE_LOCAL_X2APIC = 9 };

/* The prefix that all four types share. The comments give each field's meaning in the order of the types. */
struct madt_entry {
    uint8_t type, length, unused;
    uint8_t id;      /* APIC ID; none; ISA IRQ; none. */
    uint32_t first;  /* Flags; address; interrupt; APIC ID. */
    uint32_t second; /* None; first interrupt; none; flags. */
};

struct madt_summary madt_parse_table(const void *table, size_t length)
{
    const uint8_t *bytes = table;
    struct madt_summary summary = { .rtc_interrupt = RTC_IRQ };
    bool has_id[XAPIC_BROADCAST_ID] = {}; /* Some firmware lists a CPU as both an APIC and an x2APIC. */
    for (size_t offset = ENTRIES_OFFSET; bytes && offset + ENTRY_HEADER_SIZE <= length; offset += bytes[offset + 1]) {
        size_t entry_size = bytes[offset + 1];
        if (entry_size < ENTRY_HEADER_SIZE || entry_size > length - offset)
            break;
        struct madt_entry entry = {};
        memcpy(&entry, bytes + offset, MIN(sizeof entry, entry_size));
        if (entry.type == TYPE_IO_APIC && entry_size >= sizeof entry && entry.first && entry.second == 0)
            summary.ioapic_address = entry.first;
        if (entry.type == TYPE_SOURCE_OVERRIDE && entry_size >= offsetof(struct madt_entry, second) &&
            entry.id == RTC_IRQ)
            summary.rtc_interrupt = entry.first;
        bool is_xapic = entry.type == TYPE_LOCAL_APIC && (entry.first & CPU_ENABLED) && entry.id != XAPIC_BROADCAST_ID;
        bool is_x2apic = entry.type == TYPE_LOCAL_X2APIC && (entry.second & CPU_ENABLED) && entry.first != UINT32_MAX;
        if (!is_xapic && !is_x2apic)
            continue;
        uint32_t apic_id = is_xapic ? entry.id : entry.first;
        summary.cpu_count += apic_id >= ARRAY_LENGTH(has_id) || !has_id[apic_id];
        if (apic_id < ARRAY_LENGTH(has_id))
            has_id[apic_id] = true;
    }
    return summary;
}
