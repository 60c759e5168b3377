/* Gives the firmware a defect, and then lets the boot continue. The first letter of the load option selects it:
 *   absent:    no MP Services.
 *   blocking:  StartupAllAPs, pmuboot's only non-blocking call, returns EFI_UNSUPPORTED.
 *   ignoring:  StartupAllAPs ignores its event, and blocks.
 *   hanging:   StartupAllAPs never returns.
 *   location:  GetProcessorInfo reports every CPU as a core of its own, and FS refers to a deleted descriptor.
 *   tss:       TR refers to a deleted descriptor. */
#include "boot/uefi/mp_services.h"
#include "boot/uefi/x86.h"

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system);
[[gnu::alias("efi_main")]] EFI_STATUS _entry(EFI_HANDLE image, EFI_SYSTEM_TABLE *system);

static EFI_BOOT_SERVICES *boot;

/* The firmware unloads this image when it returns, so a replacement function is machine code in pool memory. `original`
 * follows the code. */
static void *install_stub(const char *code, size_t size, void *original)
{
    char *stub;
    boot->AllocatePool(EfiBootServicesCode, size + sizeof original, (void **)&stub);
    boot->CopyMem(stub, (void *)code, size);
    boot->CopyMem(stub + size, &original, sizeof original);
    return stub;
}
#define REPLACE_FUNCTION(function, code) function = install_stub(code, sizeof(code) - 1, function)

/* Loads TR if `is_tss`, otherwise FS, from a descriptor that is then deleted. */
static void load_stale_selector(bool is_tss)
{
    struct descriptor_table_register gdt;
    uint64_t *entries;
    __asm__ volatile("sgdt %0" : "=m"(gdt));
    size_t count = (gdt.limit + 1U) / 8;
    boot->AllocatePool(EfiBootServicesData, (count + 2) * 8, (void **)&entries);
    boot->CopyMem(entries, (void *)gdt.base, count * 8);
    entries[count] = is_tss ? 0x0000890000000067 : 0x00cf93000000ffff;
    entries[count + 1] = 0;
    gdt = (struct descriptor_table_register){ (uint16_t)((count + 2) * 8 - 1), (uint64_t)entries };
    __asm__ volatile("lgdt %0" : : "m"(gdt) : "memory");
    if (is_tss)
        __asm__ volatile("ltr %w0" : : "r"(count * 8) : "memory");
    else
        __asm__ volatile("mov %k0, %%fs" : : "r"(count * 8) : "memory");
    entries[count] = 0;
}

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system)
{
    EFI_GUID guid = MP_SERVICES_GUID;
    EFI_LOADED_IMAGE *loaded;
    struct mp_services *services;
    EFI_HANDLE owner;
    boot = system->BootServices;
    boot->HandleProtocol(image, &(EFI_GUID)EFI_LOADED_IMAGE_PROTOCOL_GUID, (void **)&loaded);
    boot->LocateHandle(ByProtocol, &guid, nullptr, &(UINTN){ sizeof owner }, &owner);
    boot->HandleProtocol(owner, &guid, (void **)&services);
    switch (*(const CHAR16 *)loaded->LoadOptions) {
    case 'a':
        return boot->UninstallProtocolInterface(owner, &guid, services);
    case 'b': /* mov rax, EFI_UNSUPPORTED; ret */
        REPLACE_FUNCTION(services->StartupAllAPs, "\x48\xb8\x03\0\0\0\0\0\0\x80\xc3");
        break;
    case 'i': /* xor r9d, r9d; jmp [original] */
        REPLACE_FUNCTION(services->StartupAllAPs, "\x45\x31\xc9\xff\x25\0\0\0\0");
        break;
    case 'h': /* cli; hlt */
        REPLACE_FUNCTION(services->StartupAllAPs, "\xfa\xf4");
        break;
    case 'l': /* mov [r8], rdx; mov dword [r8 + 8], 6; xor eax, eax; mov [r8 + 12], eax; mov [r8 + 16], rdx; ret */
        REPLACE_FUNCTION(services->GetProcessorInfo,
                         "\x49\x89\x10\x41\xc7\x40\x08\x06\0\0\0\x31\xc0\x41\x89\x40\x0c\x49\x89\x50\x10\xc3");
        load_stale_selector(false);
        break;
    default:
        load_stale_selector(true);
    }
    return EFI_ABORTED;
}
