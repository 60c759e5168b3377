/* The names of the system, its board and its BIOS from SMBIOS. Serial numbers, UUIDs and asset tags are never read. */
#pragma once

#include "lib/formats/acpi.h"

enum smbios_type { SMBIOS_BIOS, SMBIOS_SYSTEM, SMBIOS_BOARD, SMBIOS_TYPE_COUNT };

struct smbios_identity {
    char names[SMBIOS_TYPE_COUNT][128]; /* The strings of a type, separated by spaces. */
};

struct smbios_string {
    enum smbios_type type;
    uint8_t offset; /* Of the string's number in the structure. */
    const char *sysfs_name;
};

extern const struct smbios_string smbios_strings[7];

/* Appends `string` without its surrounding whitespace. */
void smbios_append_string(struct smbios_identity *identity, enum smbios_type type, const char *string, size_t length);

/* Reads the table of a 32-bit or 64-bit entry point. Names that are absent or malformed are empty. */
struct smbios_identity smbios_read_identity(acpi_mapper *map, uint64_t entry_point);
