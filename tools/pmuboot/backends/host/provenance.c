#include "tools/pmuboot/backends/host/provenance.h"

#include <stdlib.h>
#include <time.h>

#include "bench/platform/provenance.h"
#include "tools/pmuboot/os/files.h"

struct smbios_identity read_dmi_directory(const char *directory)
{
    struct smbios_identity identity = {};
    for (size_t i = 0; i < ARRAY_LENGTH(smbios_strings); i++) {
        char *path = resolve_path(directory, smbios_strings[i].sysfs_name);
        struct file_contents file;
        if (file_read(path, 64 * KIB, &file, &(struct error){})) {
            smbios_append_string(&identity, smbios_strings[i].type, (const char *)file.bytes, file.size);
            free(file.bytes);
        }
        free(path);
    }
    return identity;
}

struct machine_provenance platform_read_provenance(void)
{
    struct machine_provenance provenance = { .identity = read_dmi_directory("/sys/class/dmi/id") };
    struct tm utc;
    if (gmtime_r(&(time_t){ time(nullptr) }, &utc))
        (void)strftime(provenance.date, sizeof provenance.date, "%FT%TZ", &utc);
    return provenance;
}
