#include "bench/engine/call_site.h"

#include "bench/engine/emitter.h"
#include "bench/engine/fragments.h"

/* The call, and the stack engine's deferred update of RSP, finish before the callee starts. Otherwise they would hide
 * the callee's first 15 cycles in the long window, and still be subtracted in full with the short one. */
struct machine_code build_call_site(uint8_t bytes[CALL_SITE_SIZE_MAX], struct call_target target,
                                    struct delay_chain chain)
{
    struct emitter emitter = { .bytes = bytes, .size = code_jump.size };
    uint64_t thunk = emitter_get_address(&emitter);
    emit_code(&emitter, &code_update_rsp);
    emit_code(&emitter, &code_lfence);
    if (chain.length)
        emit_copies(&emitter, chain.instruction, chain.length);
    emit_wide_value(&emitter, &code_jump_absolute, target.address);
    emit_relative(&(struct emitter){ .bytes = bytes }, &code_jump, emitter_get_address(&emitter));
    if (target.skips_red_zone)
        emit_code(&emitter, &code_skip_red_zone);
    emit_relative(&emitter, &code_call, thunk);
    return emitter_get_code(&emitter);
}
