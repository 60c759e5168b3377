#include "lib/formats/acpi.h"

#include <string.h>

struct [[gnu::packed]] acpi_rsdp {
    char signature[8];
    uint8_t checksum, oem_id[6], revision;
    uint32_t rsdt_address;
    uint32_t length; /* This and what follows exist from revision 2. */
    uint64_t xsdt_address;
};

struct [[gnu::packed]] acpi_table_header {
    char signature[4];
    uint32_t length;
    uint8_t revision, checksum, identity[26];
};

struct [[gnu::packed]] acpi_spcr {
    struct acpi_table_header header;
    uint8_t interface_type, reserved[3];
    uint8_t address_space, register_bit_width, register_bit_offset, access_size;
    uint64_t address;
    uint8_t interrupt[6];
    uint8_t configured_baud_rate;
    uint8_t framing_and_pci[17];
    uint32_t uart_clock_frequency; /* From revision 3. */
    uint32_t precise_baud_rate;    /* From revision 4. */
};

/* Checksums are not checked: firmware ships with wrong ones, and operating systems use those tables all the same. */
static const struct acpi_table_header *map_table(acpi_mapper *map, uint64_t address, const char signature[4])
{
    const struct acpi_table_header *header = address ? map(address, sizeof *header) : nullptr;
    if (!header || memcmp(header->signature, signature, sizeof header->signature) != 0 ||
        header->length < sizeof *header)
        return nullptr;
    return map(address, header->length);
}

const void *acpi_find_table(acpi_mapper *map, uint64_t rsdp_address, const char signature[4], size_t *length)
{
    const struct acpi_rsdp *rsdp = map(rsdp_address, offsetof(struct acpi_rsdp, length));
    if (!rsdp || memcmp(rsdp->signature, "RSD PTR ", sizeof rsdp->signature) != 0)
        return nullptr;
    const struct acpi_table_header *xsdt =
        rsdp->revision >= 2 && map(rsdp_address, sizeof *rsdp) ? map_table(map, rsdp->xsdt_address, "XSDT") : nullptr;
    const struct acpi_table_header *root = xsdt ? xsdt : map_table(map, rsdp->rsdt_address, "RSDT");
    size_t entry_size = xsdt ? sizeof(uint64_t) : sizeof(uint32_t);
    for (size_t offset = sizeof *root; root && offset + entry_size <= root->length; offset += entry_size) {
        uint64_t address = 0;
        memcpy(&address, (const uint8_t *)root + offset, entry_size);
        const struct acpi_table_header *table = map_table(map, address, signature);
        if (table) {
            *length = table->length;
            return table;
        }
    }
    return nullptr;
}

bool acpi_read_spcr(const void *table, size_t length, struct acpi_console *console)
{
    enum { FULL_16550 = 0, SUBSET_16550 = 1, GENERIC_16550 = 0x12 };
    enum { SYSTEM_MEMORY, SYSTEM_IO };
    enum { WORD_ACCESS = 2, DWORD_ACCESS = 3 };
    static const uint32_t bauds[] = { [3] = 9600, [4] = 19200, [6] = 57600, [7] = 115200 };

    struct acpi_spcr spcr = {};
    memcpy(&spcr, table, MIN(length, sizeof spcr));
    if (length < offsetof(struct acpi_spcr, framing_and_pci) || !spcr.address || spcr.address_space > SYSTEM_IO ||
        (spcr.address_space == SYSTEM_IO && spcr.address > UINT16_MAX) ||
        (spcr.interface_type > SUBSET_16550 && spcr.interface_type != GENERIC_16550))
        return false;
    *console = (struct acpi_console){
        .is_mmio = spcr.address_space == SYSTEM_MEMORY,
        .address = spcr.address,
        .stride = 1,
        .baud = spcr.configured_baud_rate < ARRAY_LENGTH(bauds) ? bauds[spcr.configured_baud_rate] : 0,
        .clock = spcr.header.revision >= 3 ? spcr.uart_clock_frequency : 0,
    };
    if (console->is_mmio && (spcr.access_size == WORD_ACCESS || spcr.access_size == DWORD_ACCESS))
        console->stride = 1U << (spcr.access_size - 1);
    if (spcr.header.revision >= 4 && spcr.precise_baud_rate)
        console->baud = spcr.precise_baud_rate;
    return true;
}
