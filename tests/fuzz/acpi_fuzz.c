/* The input is physical memory, with the root pointer at address 0 and SMBIOS's entry point at 1. */
#include "lib/formats/smbios.h"
#include "lib/formats/srat.h"

static const uint8_t *memory;
static size_t memory_size;

static const void *map_memory(uint64_t address, size_t size)
{
    return address <= memory_size && size <= memory_size - address ? memory + address : nullptr;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    memory = data;
    memory_size = size;
    (void)smbios_read_identity(map_memory, 1);
    struct srat_reader reader = srat_create_reader(data, size);
    for (struct srat_entry entry; srat_read_entry(&reader, &entry);)
        if (entry.node >= reader.node_count)
            __builtin_trap();
    const void *table = acpi_find_table(map_memory, 0, "SPCR", &size);
    struct acpi_console console;
    if (acpi_read_spcr(table ? table : data, size, &console) && console.stride > sizeof(uint32_t))
        __builtin_trap();
    return 0;
}
