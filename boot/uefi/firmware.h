/* UEFI services. Only GNU-EFI's headers and startup code are used, because its library differs between versions. */
#pragma once

#include <efi.h>

#include "lib/formats/madt.h"
#include "lib/log/record.h"

struct firmware {
    EFI_HANDLE image;
    EFI_SYSTEM_TABLE *system;
    EFI_BOOT_SERVICES *boot;
};

/* Initialized at the start of efi_main. */
extern struct firmware firmware;

/* Returns protocol `guid` of `handle`, or nullptr. */
void *firmware_get_protocol(EFI_HANDLE handle, EFI_GUID guid);

struct firmware_handles {
    EFI_HANDLE *items;
    UINTN count;
};

struct firmware_handles firmware_find_handles(EFI_GUID guid);
void firmware_free_handles(struct firmware_handles handles);

/* Returns the address of the configuration table `guid`, or 0. */
uint64_t firmware_find_configuration_table(EFI_GUID guid);

/* Returns nullptr unless the whole range is mapped. */
const void *firmware_map_physical_range(uint64_t address, size_t size);

/* Returns the first ACPI table with `signature`, or nullptr. *length includes the header. */
const void *firmware_find_acpi_table(const char signature[4], size_t *length);
struct madt_summary firmware_read_madt(void);

bool firmware_is_secure_boot(void);
bool firmware_is_started_by_shell(void);

/* Adds the firmware's vendor and revision, the Secure Boot state and the free memory size. */
void firmware_add_record_fields(struct record *record);

/* Returns a lowercase description of the file error `status`. */
const char *firmware_get_status_string(EFI_STATUS status);
