/* When and on which board a log was made. */
#pragma once

#include "lib/formats/smbios.h"

/* A string is empty if its value is unknown. */
struct machine_provenance {
    char date[32]; /* ISO 8601. The firmware's clock has no time zone. */
    struct smbios_identity identity;
};

struct machine_provenance platform_read_provenance(void);
