/* Installs the ConsoleControl protocol in graphics mode, as on a Mac, and then starts \pmuboot.efi. */
#include <efi.h>

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system);
[[gnu::alias("efi_main")]] EFI_STATUS _entry(EFI_HANDLE image, EFI_SYSTEM_TABLE *system);

enum { MODE_TEXT, MODE_GRAPHICS };
static SIMPLE_TEXT_OUTPUT_INTERFACE *con_out;

static EFI_STATUS EFIAPI get_mode(void *, UINT32 *mode, BOOLEAN *, BOOLEAN *)
{
    *mode = MODE_GRAPHICS;
    return EFI_SUCCESS;
}

static EFI_STATUS EFIAPI set_mode(void *, UINT32 mode)
{
    return con_out->OutputString(con_out, (CHAR16 *)(mode == MODE_TEXT ? u"shim: text\r\n" : u"shim: graphics\r\n"));
}

/* Returns the device path of \pmuboot.efi on `device`. */
static EFI_DEVICE_PATH *create_file_path(EFI_BOOT_SERVICES *boot, EFI_HANDLE device)
{
    static const struct [[gnu::packed]] {
        EFI_DEVICE_PATH header;
        CHAR16 name[13];
        EFI_DEVICE_PATH end;
    } file = { { MEDIA_DEVICE_PATH, MEDIA_FILEPATH_DP, { sizeof file.header + sizeof file.name } },
               u"\\pmuboot.efi",
               { END_DEVICE_PATH_TYPE, END_ENTIRE_DEVICE_PATH_SUBTYPE, { sizeof file.end } } };
    static UINT8 path[512];
    EFI_DEVICE_PATH *node;
    boot->HandleProtocol(device, &(EFI_GUID)EFI_DEVICE_PATH_PROTOCOL_GUID, (void **)&node);
    UINT8 *end = path;
    for (; !IsDevicePathEnd(node); end += DevicePathNodeLength(node), node = NextDevicePathNode(node))
        boot->CopyMem(end, node, (UINTN)DevicePathNodeLength(node));
    boot->CopyMem(end, (void *)&file, sizeof file);
    return (EFI_DEVICE_PATH *)path;
}

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system)
{
    EFI_GUID guid = { 0xf42f7782, 0x012e, 0x4c12, { 0x99, 0x56, 0x49, 0xf9, 0x43, 0x04, 0xf7, 0x21 } };
    void *functions[] = { get_mode, set_mode, nullptr };
    EFI_BOOT_SERVICES *boot = system->BootServices;
    EFI_LOADED_IMAGE *loaded;
    EFI_HANDLE application;
    con_out = system->ConOut;
    boot->InstallProtocolInterface(&image, &guid, EFI_NATIVE_INTERFACE, functions);
    boot->HandleProtocol(image, &(EFI_GUID)EFI_LOADED_IMAGE_PROTOCOL_GUID, (void **)&loaded);
    boot->LoadImage(false, image, create_file_path(boot, loaded->DeviceHandle), nullptr, 0, &application);
    return boot->StartImage(application, nullptr, nullptr);
}
