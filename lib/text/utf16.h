/* Converts between UTF-16 (firmware, some Windows editors) and UTF-8. Ill-formed sequences become U+FFFD. */
#pragma once

#include "lib/math/base.h"

size_t utf16_get_length(const uint16_t *units);

/* Converts `count` code units, which need not be aligned. Returns a NUL-terminated string from malloc, or nullptr. */
char *convert_utf16_to_utf8(const void *units, size_t count, bool big_endian, size_t *length);

/* Returns a NUL-terminated string from malloc, or nullptr. */
uint16_t *convert_utf8_to_utf16(const char *string);
