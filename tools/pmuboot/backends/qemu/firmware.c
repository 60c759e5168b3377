#include "tools/pmuboot/backends/qemu/firmware.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* QEMU maps the ROM so that it ends at 4 GiB. This ROM starts at the TPM registers and fills them with 0xff, as for an
 * absent device on a real bus. QEMU would return zeros, and OVMF would then wait 1.5 s for the TPM. */
#define TPM_BASE               UINT64_C(0xfed40000)
#define TPM_SIZE               (20 * KIB)
#define ROM_SIZE               (4 * GIB - TPM_BASE)
#define FIRMWARE_FILE_SIZE_MAX (8 * MIB)

/* Builds without SMM or Secure Boot. The smaller build comes first, because it decompresses faster. */
static const char *const ovmf_paths[] = {
    "/usr/share/OVMF/OVMF_CODE.fd",        /* Debian 12 */
    "/usr/share/OVMF/OVMF_CODE_4M.fd",     /* Debian 13, Ubuntu 24.04 */
    "/usr/share/edk2/ovmf/OVMF_CODE.fd",   /* Fedora */
    "/usr/share/edk2/x64/OVMF_CODE.4m.fd", /* Arch */
};

static const char *find_ovmf_code(struct error *error)
{
    const char *override_path = get_env_or_default("PMUBOOT_OVMF", nullptr);
    if (override_path)
        return override_path;
    for (size_t i = 0; i < ARRAY_LENGTH(ovmf_paths); i++)
        if (access(ovmf_paths[i], R_OK) == 0)
            return ovmf_paths[i];
    error_format_message(error,
                         "the OVMF firmware is missing: install ovmf (Debian, Ubuntu) or edk2-ovmf (Fedora, Arch), or "
                         "set PMUBOOT_OVMF to its file");
    return nullptr;
}

/* Writes the file immediately below the offset *start, and lowers *start by its size. */
static bool prepend_rom_file(const struct memory_file *rom, size_t *start, const char *path, struct error *error)
{
    struct file_contents file;
    if (!file_read(path, FIRMWARE_FILE_SIZE_MAX, &file, error))
        return false;
    *start -= file.size;
    bool written = pwrite(rom->fd, file.bytes, file.size, (off_t)*start) == (ssize_t)file.size ||
                   error_set(error, "cannot copy '%s': %s", path, strerror(errno));
    free(file.bytes);
    return written;
}

/* The variable store is read-only in a ROM, so OVMF keeps variables in RAM, which is also faster. */
static bool prepend_variable_store(const struct memory_file *rom, size_t *start, const char *code_path,
                                   struct error *error)
{
    const char *match = strstr(basename(code_path), "CODE");
    if (!match)
        return true;
    char *path = string_printf("%.*sVARS%s", (int)(match - code_path), code_path, match + strlen("CODE"));
    bool succeeded = access(path, F_OK) != 0 || prepend_rom_file(rom, start, path, error);
    free(path);
    return succeeded;
}

bool firmware_open_rom(struct memory_file *rom, struct error *error)
{
    uint8_t no_tpm[TPM_SIZE];
    memset(no_tpm, 0xff, sizeof no_tpm);
    const char *code_path = find_ovmf_code(error);
    if (!code_path || !memory_file_open(rom, no_tpm, sizeof no_tpm, error))
        return false;
    size_t start = ROM_SIZE;
    return prepend_rom_file(rom, &start, code_path, error) && prepend_variable_store(rom, &start, code_path, error);
}
