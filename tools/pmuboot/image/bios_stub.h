/* Real-mode code that prints that UEFI is needed. */
#pragma once

#include <stdint.h>

enum { BIOS_STUB_SIZE = 440 }; /* The code area of an MBR. */

extern const uint8_t bios_stub[BIOS_STUB_SIZE];
