#include "lib/formats/smbios.h"

#include <string.h>

enum { ENTRY_POINT_SIZE = 24, ENTRY_POINT_32_SIZE = 28, HEADER_SIZE = 4, END_OF_TABLE = 127 };

const struct smbios_string smbios_strings[] = {
    { SMBIOS_BIOS, 4, "bios_vendor" },  { SMBIOS_BIOS, 5, "bios_version" },   { SMBIOS_BIOS, 8, "bios_date" },
    { SMBIOS_SYSTEM, 4, "sys_vendor" }, { SMBIOS_SYSTEM, 5, "product_name" }, { SMBIOS_BOARD, 4, "board_vendor" },
    { SMBIOS_BOARD, 5, "board_name" },
};

void smbios_append_string(struct smbios_identity *identity, enum smbios_type type, const char *string, size_t length)
{
    for (; length && (uint8_t)*string <= ' '; length--)
        string++;
    while (length && (uint8_t)string[length - 1] <= ' ')
        length--;
    char *name = identity->names[type];
    size_t used = strlen(name);
    if (!length || used + 2 >= sizeof *identity->names)
        return;
    if (used)
        name[used++] = ' ';
    length = MIN(length, sizeof *identity->names - 1 - used);
    memcpy(name + used, string, length);
    name[used + length] = '\0';
}

static const uint8_t *map_table(acpi_mapper *map, uint64_t entry_point, size_t *size)
{
    const uint8_t *entry = entry_point ? map(entry_point, ENTRY_POINT_SIZE) : nullptr;
    uint64_t address = 0;
    *size = 0;
    if (entry && memcmp(entry, "_SM3_", 5) == 0) {
        memcpy(size, entry + 12, 4);
        memcpy(&address, entry + 16, 8);
    } else if (entry && memcmp(entry, "_SM_", 4) == 0 && (entry = map(entry_point, ENTRY_POINT_32_SIZE))) {
        memcpy(size, entry + 22, 2);
        memcpy(&address, entry + 24, 4);
    }
    *size = MIN(*size, MIB); /* The 64-bit entry point gives only an upper bound. */
    return address ? map(address, *size) : nullptr;
}

/* The structure's strings must end in two NULs. */
static void read_structure(struct smbios_identity *identity, const uint8_t *structure)
{
    for (const struct smbios_string *field = smbios_strings; field < smbios_strings + ARRAY_LENGTH(smbios_strings);
         field++) {
        if (field->type != structure[0] || field->offset >= structure[1] || !structure[field->offset])
            continue;
        const char *string = (const char *)structure + structure[1];
        for (unsigned number = 1; number < structure[field->offset] && *string; number++)
            string += strlen(string) + 1;
        smbios_append_string(identity, field->type, string, strlen(string));
    }
}

struct smbios_identity smbios_read_identity(acpi_mapper *map, uint64_t entry_point)
{
    struct smbios_identity identity = {};
    size_t size;
    const uint8_t *table = map_table(map, entry_point, &size);
    for (size_t offset = 0, end; table && offset + HEADER_SIZE <= size; offset = end + 2) {
        const uint8_t *structure = table + offset;
        end = offset + structure[1];
        while (end + 2 <= size && (table[end] || table[end + 1]))
            end++;
        if (structure[0] == END_OF_TABLE || structure[1] < HEADER_SIZE || end + 2 > size)
            break;
        if (structure[0] < SMBIOS_TYPE_COUNT && !*identity.names[structure[0]])
            read_structure(&identity, structure);
    }
    return identity;
}
