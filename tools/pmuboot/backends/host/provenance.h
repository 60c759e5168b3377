/* The board's identity from sysfs. */
#pragma once

#include "lib/formats/smbios.h"

/* `directory` has the files of /sys/class/dmi/id. */
struct smbios_identity read_dmi_directory(const char *directory);
