/* An x86-64 instruction length decoder. A full decoder is too large for the image; tests compare this with Zydis. */
#pragma once

#include "lib/math/base.h"

/* Returns 0 for truncated or undecodable bytes. An invalid instruction may still get a length. */
size_t get_instruction_length(const uint8_t *bytes, size_t size);

/* The legacy and REX prefixes of an instruction of `length` bytes. */
size_t count_instruction_prefixes(const uint8_t *bytes, size_t length);

/* Counts the instructions of straight-line code. Returns 0 if it has a branch, a REP string instruction or
 * undecodable bytes. */
size_t count_straight_line_instructions(const uint8_t *bytes, size_t size);
