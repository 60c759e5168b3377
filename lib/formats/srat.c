#include "lib/formats/srat.h"

#include <stdckdint.h>
#include <string.h>

enum { REVISION_OFFSET = 8, HEADER_SIZE = 48, ENTRY_HEADER_SIZE = 2, FLAG_ENABLED = 1 };
enum { TYPE_APIC, TYPE_MEMORY, TYPE_X2APIC };
enum { APIC_SIZE = 16, MEMORY_SIZE = 40, X2APIC_SIZE = 24 };

static uint64_t read_integer(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return value;
}

/* In revision 1, a proximity domain has 8 bits, and the others are undefined. */
static bool decode_entry(const uint8_t *bytes, unsigned revision, struct srat_entry *entry, uint64_t *domain)
{
    unsigned type = bytes[0], size = bytes[1];
    *entry = (struct srat_entry){ .is_memory = type == TYPE_MEMORY };
    if (type == TYPE_APIC && size >= APIC_SIZE) {
        *domain = bytes[2] | (revision >= 2 ? read_integer(bytes + 9, 3) << 8 : 0);
        entry->apic_id = bytes[3];
        return bytes[4] & FLAG_ENABLED;
    }
    if (type == TYPE_X2APIC && size >= X2APIC_SIZE) {
        *domain = read_integer(bytes + 4, 4);
        entry->apic_id = (uint32_t)read_integer(bytes + 8, 4);
        return bytes[12] & FLAG_ENABLED;
    }
    if (type != TYPE_MEMORY || size < MEMORY_SIZE)
        return false;
    *domain = read_integer(bytes + 2, revision >= 2 ? 4 : 1);
    entry->start = read_integer(bytes + 8, 8);
    return (bytes[28] & FLAG_ENABLED) && !ckd_add(&entry->end, entry->start, read_integer(bytes + 16, 8)) &&
           entry->end > entry->start;
}

static bool assign_node(struct srat_reader *reader, uint32_t domain, unsigned *node)
{
    for (*node = 0; *node < reader->node_count; ++*node)
        if (reader->domains[*node] == domain)
            return true;
    if (reader->node_count == SRAT_NODES_MAX)
        return false;
    reader->domains[reader->node_count++] = domain;
    return true;
}

struct srat_reader srat_create_reader(const void *table, size_t length)
{
    return (struct srat_reader){ .table = table, .length = table ? length : 0, .offset = HEADER_SIZE };
}

bool srat_read_entry(struct srat_reader *reader, struct srat_entry *entry)
{
    while (reader->offset + ENTRY_HEADER_SIZE <= reader->length) {
        const uint8_t *bytes = reader->table + reader->offset;
        if (bytes[1] < ENTRY_HEADER_SIZE || bytes[1] > reader->length - reader->offset)
            break;
        reader->offset += bytes[1];
        uint64_t domain;
        if (decode_entry(bytes, reader->table[REVISION_OFFSET], entry, &domain) &&
            entry->is_memory == reader->reads_memory && assign_node(reader, (uint32_t)domain, &entry->node))
            return true;
    }
    if (reader->reads_memory)
        return false;
    reader->reads_memory = true;
    reader->offset = HEADER_SIZE;
    return srat_read_entry(reader, entry);
}
