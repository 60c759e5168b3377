#include "boot/uefi/firmware.h"

#include <stdlib.h>
#include <string.h>

#include "boot/uefi/memory_map.h"
#include "lib/formats/acpi.h"
#include "lib/text/utf16.h"

struct firmware firmware;

void *firmware_get_protocol(EFI_HANDLE handle, EFI_GUID guid)
{
    void *protocol;
    return handle && firmware.boot->HandleProtocol(handle, &guid, &protocol) == EFI_SUCCESS ? protocol : nullptr;
}

struct firmware_handles firmware_find_handles(EFI_GUID guid)
{
    struct firmware_handles handles;
    if (firmware.boot->LocateHandleBuffer(ByProtocol, &guid, nullptr, &handles.count, &handles.items) != EFI_SUCCESS)
        return (struct firmware_handles){};
    return handles;
}

void firmware_free_handles(struct firmware_handles handles)
{
    if (handles.items)
        firmware.boot->FreePool(handles.items);
}

const void *firmware_map_physical_range(uint64_t address, size_t size)
{
    return memory_map_is_mapped(address, size) ? (const void *)address : nullptr;
}

uint64_t firmware_find_configuration_table(EFI_GUID guid)
{
    for (size_t i = 0; i < firmware.system->NumberOfTableEntries; i++)
        if (memcmp(&firmware.system->ConfigurationTable[i].VendorGuid, &guid, sizeof guid) == 0)
            return (uint64_t)firmware.system->ConfigurationTable[i].VendorTable;
    return 0;
}

const void *firmware_find_acpi_table(const char signature[4], size_t *length)
{
    uint64_t rsdp = firmware_find_configuration_table((EFI_GUID)ACPI_20_TABLE_GUID);
    if (!rsdp)
        rsdp = firmware_find_configuration_table((EFI_GUID)ACPI_TABLE_GUID);
    return acpi_find_table(firmware_map_physical_range, rsdp, signature, length);
}

struct madt_summary firmware_read_madt(void)
{
    size_t length = 0;
    const void *table = firmware_find_acpi_table("APIC", &length);
    return madt_parse_table(table, length);
}

/* If the variable exists but cannot be read, Secure Boot is assumed to be on. */
bool firmware_is_secure_boot(void)
{
    EFI_GUID global = EFI_GLOBAL_VARIABLE;
    uint8_t enabled = 0;
    UINTN size = sizeof enabled;
    EFI_STATUS status = firmware.system->RuntimeServices->GetVariable(u"SecureBoot", &global, nullptr, &size, &enabled);
    return status == EFI_SUCCESS ? enabled : status != EFI_NOT_FOUND;
}

/* The shell installs EFI_SHELL_PARAMETERS_PROTOCOL on each image that it starts. */
bool firmware_is_started_by_shell(void)
{
    EFI_GUID shell_parameters = { 0x752f3136, 0x4e16, 0x4fdc, { 0xa2, 0x2a, 0xe5, 0xf4, 0x68, 0x12, 0xf4, 0xca } };
    return firmware_get_protocol(firmware.image, shell_parameters) != nullptr;
}

void firmware_add_record_fields(struct record *record)
{
    const CHAR16 *vendor = firmware.system->FirmwareVendor;
    char *name = vendor ? convert_utf16_to_utf8(vendor, utf16_get_length(vendor), false, &(size_t){}) : nullptr;
    if (name)
        record_add_formatted(record, "firmware", "%s 0x%x", name, firmware.system->FirmwareRevision);
    free(name);
    record_add_boolean(record, "secure_boot", firmware_is_secure_boot());
    uint64_t free_bytes = memory_map_get_free_size().total;
    if (free_bytes)
        record_add_count(record, "free_kib", free_bytes / KIB);
}

const char *firmware_get_status_string(EFI_STATUS status)
{
    switch (status) {
    case EFI_NOT_FOUND:
        return "there is no such file";
    case EFI_NO_MAPPING:
        return "this boot has no volume";
    case EFI_WRITE_PROTECTED:
    case EFI_ACCESS_DENIED:
        return "the volume is read-only";
    case EFI_VOLUME_FULL:
        return "the volume is full";
    case EFI_VOLUME_CORRUPTED:
        return "the file system is damaged";
    case EFI_NO_MEDIA:
    case EFI_MEDIA_CHANGED:
        return "the medium was removed";
    case EFI_INVALID_PARAMETER:
        return "the name is not valid on this volume";
    case EFI_OUT_OF_RESOURCES:
        return "out of memory";
    case EFI_UNSUPPORTED:
        return "the firmware does not support it";
    default:
        return "the device reports an error";
    }
}
