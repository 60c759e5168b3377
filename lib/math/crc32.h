/* The CRC-32 of zlib, Ethernet and GPT. */
#pragma once

#include "lib/math/base.h"

uint32_t compute_crc32(const void *bytes, size_t size);
