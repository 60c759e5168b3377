/* EFI_MP_SERVICES_PROTOCOL, which GNU-EFI 3 lacks. Platform Initialization specification, volume 2, chapter 13. */
#pragma once

#include "boot/uefi/firmware.h"

#define MP_SERVICES_GUID { 0x3fdda605, 0xa76e, 0x4f46, { 0xad, 0x29, 0x12, 0xf4, 0x53, 0x1b, 0x3d, 0x08 } }

enum { MP_ENABLED = 2, MP_HEALTHY = 4 };

struct mp_processor_information {
    UINT64 ProcessorId;
    UINT32 StatusFlag;
    UINT32 Package, Core, Thread;
    UINT32 ExtendedInformation[6];
};

typedef void(EFIAPI *mp_procedure)(void *argument);

struct mp_services {
    EFI_STATUS(EFIAPI *GetNumberOfProcessors)(struct mp_services *self, UINTN *count, UINTN *enabled);
    EFI_STATUS(EFIAPI *GetProcessorInfo)
    (struct mp_services *self, UINTN number, struct mp_processor_information *information);
    EFI_STATUS(EFIAPI *StartupAllAPs)
    (struct mp_services *self, mp_procedure procedure, BOOLEAN single_thread, EFI_EVENT event,
     UINTN timeout_microseconds, void *argument, UINTN **failed);
    EFI_STATUS(EFIAPI *StartupThisAP)
    (struct mp_services *self, mp_procedure procedure, UINTN number, EFI_EVENT event, UINTN timeout_microseconds,
     void *argument, BOOLEAN *finished);
    void *SwitchBSP, *EnableDisableAP;
    EFI_STATUS(EFIAPI *WhoAmI)(struct mp_services *self, UINTN *number);
};
