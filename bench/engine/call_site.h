/* Position-independent code that calls into a loaded program. */
#pragma once

#include "bench/engine/kernel.h"

/* A dependency chain whose latency exceeds that of an empty function's return. */
struct delay_chain {
    const struct machine_code *instruction;
    unsigned length;
};

constexpr size_t CALL_SITE_SIZE_MAX = 256;

/* With an empty `chain` the call changes no register or flag. Otherwise the chain, of at most 192 bytes, starts
 * together with the callee. */
struct machine_code build_call_site(uint8_t bytes[CALL_SITE_SIZE_MAX], struct call_target target,
                                    struct delay_chain chain);
