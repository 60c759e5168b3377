/* `avx512=count-only`. QEMU has no AVX-512, so the plugin holds the AVX-512 bits of XCR0 and counts each EVEX
 * instruction without executing it. */
#include "tools/sim/plugin.h"

#define CR4_OSXSAVE FLAG(18)

static void restore_avx512_bits(void *, void *data)
{
    struct sim_thread *thread = data;
    thread->vcpu.registers[RAX] |= thread->xcr0 & XCR0_AVX512;
}

/* QEMU rejects the AVX-512 bits. The instruction is restarted without them, and RAX is restored after it. */
static void intercept_xsetbv(struct sim_thread *thread, uintptr_t host_pc)
{
    uint64_t *registers = thread->vcpu.registers;
    if (thread->is_xsetbv_restarted) {
        thread->is_xsetbv_restarted = false;
        sim_qemu_defer_work(&thread->vcpu, restore_avx512_bits, thread);
        return;
    }
    thread->xcr0 = (uint32_t)registers[RAX];
    thread->is_xsetbv_restarted = true;
    registers[RAX] &= ~XCR0_AVX512;
    thread->core->block = nullptr;
    sim_qemu_skip_instruction(&thread->vcpu, host_pc, 0);
}

/* Adds the instruction's signals, except INSTRUCTION and CYCLE, which its block adds. Returns its length, or 0. */
static unsigned count_evex_instruction(struct sim_thread *thread, uint64_t address)
{
    uint8_t bytes[SIM_INSTRUCTION_SIZE_MAX];
    for (unsigned length = 1; length <= sizeof bytes && sim_qemu_read_virtual(&thread->vcpu, address, bytes, length);
         length++) {
        struct sim_instruction instruction;
        if (!sim_decode_instruction(&instruction, bytes, length, 64))
            continue;
        for (const struct sim_term *term = instruction.terms; term < instruction.terms + instruction.term_count; term++)
            if (term->signal > SIGNAL_CYCLE)
                thread->core->counts[term->signal] += term->count;
        return length;
    }
    return 0;
}

unsigned sim_avx512_execute(struct sim_thread *thread, union sim_site site, uintptr_t host_pc)
{
    const struct sim_x86_state *state = thread->vcpu.state;
    uint64_t *registers = thread->vcpu.registers;
    if (!sim_machine.options.avx512_count_only || !(state->cr[4] & CR4_OSXSAVE) || !(state->hflags & HFLAGS_CS64))
        return 0;
    if (site.action == ACTION_EVEX)
        return thread->xcr0 & XCR0_AVX512 ? count_evex_instruction(thread, thread->core->block_address + site.offset)
                                          : 0;
    if ((uint32_t)registers[RCX] != 0)
        return 0;
    if (site.action == ACTION_XSETBV && !(state->hflags & HFLAGS_CPL))
        intercept_xsetbv(thread, host_pc);
    if (site.action == ACTION_XSETBV || !(thread->xcr0 & XCR0_AVX512))
        return 0;
    registers[RAX] = thread->xcr0;
    registers[RDX] = 0;
    return site.length;
}
