#include "boot/storage/volume.h"

#include <stdlib.h>
#include <string.h>

#include "lib/text/utf16.h"

static EFI_FILE *root;
static bool read_only;

/* EDK2's USB driver reports a CD as writable, and a failed write leaves its FAT driver's cache dirty. */
static bool is_read_only_medium(EFI_HANDLE device)
{
    enum { CD_BLOCK_SIZE = 2048 };
    const EFI_BLOCK_IO_PROTOCOL *block_io = firmware_get_protocol(device, (EFI_GUID)EFI_BLOCK_IO_PROTOCOL_GUID);
    return block_io && (block_io->Media->ReadOnly || block_io->Media->BlockSize == CD_BLOCK_SIZE);
}

void open_boot_volume(EFI_HANDLE device)
{
    EFI_SIMPLE_FILE_SYSTEM_PROTOCOL *volume =
        firmware_get_protocol(device, (EFI_GUID)EFI_SIMPLE_FILE_SYSTEM_PROTOCOL_GUID);
    if (!volume || volume->OpenVolume(volume, &root) != EFI_SUCCESS)
        root = nullptr;
    read_only = is_read_only_medium(device);
}

void close_boot_volume(void)
{
    if (root)
        root->Close(root);
}

EFI_STATUS volume_open_file(const char *name, UINT64 mode, EFI_FILE **file)
{
    if (!root)
        return EFI_NO_MAPPING;
    if (read_only && (mode & EFI_FILE_MODE_WRITE))
        return EFI_WRITE_PROTECTED;
    CHAR16 *path = convert_utf8_to_utf16(name);
    if (!path)
        return EFI_OUT_OF_RESOURCES;
    for (CHAR16 *character = path; *character; character++)
        if (*character == '/')
            *character = '\\';
    EFI_STATUS status = root->Open(root, file, path, mode, 0);
    free(path);
    return status;
}

EFI_STATUS volume_probe_file(const char *name)
{
    EFI_FILE *file;
    EFI_STATUS status = volume_open_file(name, EFI_FILE_MODE_READ, &file);
    if (status == EFI_SUCCESS)
        file->Close(file);
    return status;
}

bool volume_has_file(const char *name)
{
    return volume_probe_file(name) == EFI_SUCCESS;
}

/* Returns an allocated name, or nullptr unless `path` consists of file path nodes. */
static char *join_file_path_nodes(const EFI_DEVICE_PATH *path)
{
    enum { PATH_LENGTH_MAX = 260 };
    CHAR16 name[PATH_LENGTH_MAX + 1] = {};
    size_t length = 0;
    for (; path && !IsDevicePathEndType(path); path = NextDevicePathNode(path)) {
        size_t size = (size_t)DevicePathNodeLength(path) - sizeof *path; /* Wraps if the node is too short. */
        if (path->Type != MEDIA_DEVICE_PATH || path->SubType != MEDIA_FILEPATH_DP || !size ||
            size / sizeof *name + length >= PATH_LENGTH_MAX)
            return nullptr;
        if (length && name[length - 1] != '\\')
            name[length++] = '\\';
        memcpy(name + length, path + 1, size); /* The node may be unaligned. */
        length = utf16_get_length(name);
    }
    return length ? convert_utf16_to_utf8(name, length, false, &(size_t){}) : nullptr;
}

bool volume_lacks_image(const EFI_LOADED_IMAGE *loaded)
{
    uint8_t header[0xac]; /* The PE headers up to the entry point, which no loader or signature modifies. */
    UINTN size = sizeof header;
    EFI_FILE *file;
    char *name = join_file_path_nodes(loaded->FilePath);
    EFI_STATUS status = name ? volume_open_file(name, EFI_FILE_MODE_READ, &file) : EFI_UNSUPPORTED;
    free(name);
    if (status != EFI_SUCCESS)
        return status == EFI_NOT_FOUND;
    status = file->Read(file, &size, header);
    file->Close(file);
    return status == EFI_SUCCESS && (size != sizeof header || memcmp(header, loaded->ImageBase, size) != 0);
}

/* Reads 1 MiB at a time, because some firmware fails on large reads. */
static EFI_STATUS read_file_contents(EFI_FILE *handle, struct file_contents *file)
{
    for (size_t offset = 0; offset < file->size;) {
        UINTN chunk_size = MIN(file->size - offset, MIB);
        EFI_STATUS status = handle->Read(handle, &chunk_size, file->bytes + offset);
        if (status != EFI_SUCCESS)
            return status;
        if (!chunk_size)
            return EFI_VOLUME_CORRUPTED;
        offset += chunk_size;
    }
    file->bytes[file->size] = '\0';
    return EFI_SUCCESS;
}

static bool read_open_file(EFI_FILE *handle, size_t limit, struct file_contents *file, struct error *error)
{
    union volume_entry entry;
    EFI_STATUS status = handle->GetInfo(handle, &(EFI_GUID)EFI_FILE_INFO_ID, &(UINTN){ sizeof entry }, &entry);
    if (status != EFI_SUCCESS)
        return error_set(error, "%s", firmware_get_status_string(status));
    if (entry.info.Attribute & EFI_FILE_DIRECTORY)
        return error_set(error, "it is a directory");
    if (entry.info.FileSize > limit)
        return error_set(error, "it has %zu bytes; the limit is %zu", (size_t)entry.info.FileSize, limit);
    *file = (struct file_contents){ .bytes = malloc(entry.info.FileSize + 1), .size = entry.info.FileSize };
    status = file->bytes ? read_file_contents(handle, file) : EFI_OUT_OF_RESOURCES;
    if (status == EFI_SUCCESS)
        return true;
    free(file->bytes);
    *file = (struct file_contents){};
    return error_set(error, "%s", firmware_get_status_string(status));
}

bool volume_read_file(const char *name, size_t limit, struct file_contents *file, struct error *error)
{
    EFI_FILE *handle;
    EFI_STATUS status = volume_open_file(name, EFI_FILE_MODE_READ, &handle);
    if (status != EFI_SUCCESS)
        return error_set(error, "cannot read '%.200s': %s", name, firmware_get_status_string(status));
    bool succeeded = read_open_file(handle, limit, file, error);
    handle->Close(handle);
    return succeeded || error_set(error, "cannot read '%.200s': %s", name, error->message);
}
