#include "bench/platform/provenance.h"

#include <stdio.h>

#include "boot/uefi/firmware.h"

struct machine_provenance platform_read_provenance(void)
{
    uint64_t entry_point = firmware_find_configuration_table((EFI_GUID)SMBIOS3_TABLE_GUID);
    if (!entry_point)
        entry_point = firmware_find_configuration_table((EFI_GUID)SMBIOS_TABLE_GUID);
    struct machine_provenance provenance = { .identity =
                                                 smbios_read_identity(firmware_map_physical_range, entry_point) };
    EFI_TIME time;
    if (firmware.system->RuntimeServices->GetTime(&time, nullptr) == EFI_SUCCESS)
        (void)snprintf(provenance.date, sizeof provenance.date, "%04d-%02d-%02dT%02d:%02d:%02d", time.Year, time.Month,
                       time.Day, time.Hour, time.Minute, time.Second);
    return provenance;
}
