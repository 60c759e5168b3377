/* Secure Boot Advanced Targeting metadata, without which shim rejects even a correctly signed image. */
#include "lib/log/version.h"

/* Increment the generation, the second field of pmuboot's line, after fixing a way to bypass Secure Boot. */
[[gnu::used, gnu::section(".sbat")]] static const char sbat_entries[] =
    "sbat,1,SBAT Version,sbat,1,https://github.com/rhboot/shim/blob/main/SBAT.md\n"
    "pmuboot,1,pmuboot,pmuboot," PMUBOOT_VERSION ",docs/usb.md\n";
