/* Traces the execution with two callbacks per block. QEMU does not report faults and interrupts to plugins, but each
 * reloads CS, as does every change of ring or mode. A marker is therefore kept in CS flag bits that QEMU loads but
 * never reads; once it is cleared, the saved state shows how much of the last block was executed. */
#include "tools/sim/plugin.h"

enum { CS_MARK_BITS = 0xFF, CS_MARK = 0xA5, VMCB_RIP = 0x578, SMRAM_RIP = 0xFF78 };

unsigned sim_thread_get_context(const struct sim_thread *thread)
{
    uint32_t hflags = thread->vcpu.state->hflags;
    return (hflags & HFLAGS_CPL ? CONTEXT_USER : 0U) | (hflags & HFLAGS_GUEST ? CONTEXT_GUEST : 0U) |
           (hflags & HFLAGS_SMM ? CONTEXT_SMM : 0U);
}

/* Finds the address at which the interrupted code resumes, if it is readable. It is arbitrary after a far branch. */
static bool find_return_address(struct sim_thread *thread, unsigned context, uint64_t *address)
{
    struct sim_vcpu *vcpu = &thread->vcpu;
    unsigned old_context = thread->core->counters.context;
    if (context & ~old_context & CONTEXT_SMM)
        return sim_qemu_read_virtual(vcpu, vcpu->state->cs.base + SMRAM_RIP, address, sizeof *address);
    if (old_context & ~context & CONTEXT_GUEST) {
        *address = sim_qemu_read_physical(vcpu, thread->vmcb + VMCB_RIP);
        return true;
    }
    if ((context & (CONTEXT_USER | CONTEXT_GUEST)) || !(vcpu->state->hflags & HFLAGS_CS64))
        return false;
    /* The frame starts 16-byte aligned, so the stack pointer shows whether it has an error code. */
    return sim_qemu_read_virtual(vcpu, vcpu->registers[RSP] | 8, address, sizeof *address);
}

void sim_thread_mark_code_segment(struct sim_thread *thread)
{
    thread->vcpu.state->cs.flags = (thread->vcpu.state->cs.flags & ~(uint32_t)CS_MARK_BITS) | CS_MARK;
}

static void trace_far_transfer(struct sim_thread *thread, uint64_t address)
{
    struct sim_core *core = thread->core;
    unsigned context = sim_thread_get_context(thread);
    bool is_interrupt = true;
    core->tsc_read_rip = 0;
    if (core->block) {
        const struct sim_instruction *last = &core->block->instructions[core->block->count - 1];
        uint64_t next;
        if (!find_return_address(thread, context, &next))
            next = core->reached_last ? core->block_address + core->block->size : address;
        else if (next == core->block_address + last->offset && last->flow > FLOW_JUMP)
            core->reached_last = false; /* the branch itself faulted */
        if (last->action == ACTION_VMRUN) {
            /* As on AMD CPUs, VMRUN is counted in the guest. */
            sim_core_retire_before(core, core->block->count - 1);
            sim_core_switch_context(core, context);
        }
        is_interrupt = !core->reached_last || last->flow != FLOW_FAR;
        sim_core_end_block(core, next);
    }
    if (is_interrupt)
        sim_core_count_interrupt(core);
    sim_core_switch_context(core, context);
    sim_thread_mark_code_segment(thread);
}

void sim_handle_block(unsigned vcpu, void *block)
{
    struct sim_thread *thread = &sim_threads[vcpu];
    struct sim_core *core = thread->core;
    if (core->halted_at)
        sim_clocks_wake(core);
    const struct sim_x86_state *state = thread->vcpu.state;
    uint64_t address = state->cs.base + state->eip;
    if (!core->counting_enabled && !core->requests && !thread->is_monitored) {
        core->block = nullptr;
        core->block_address = address;
        return;
    }

    if ((state->cs.flags & CS_MARK_BITS) != CS_MARK)
        trace_far_transfer(thread, address);
    else if (core->block)
        sim_core_end_block(core, address);
    if (thread->is_monitored)
        sim_monitor_block(thread, address);
    if (core->requests)
        sim_thread_deliver_requests(thread);
    sim_core_start_block(core, block, address);
}

void sim_handle_last_instruction(unsigned vcpu, void *)
{
    sim_threads[vcpu].core->reached_last = true;
}

void sim_handle_halt(unsigned vcpu, void *)
{
    sim_clocks_halt(sim_threads[vcpu].core);
}

void sim_handle_access(unsigned vcpu, uint32_t, uint64_t address, void *)
{
    sim_core_access_memory(sim_threads[vcpu].core, address);
}

void sim_handle_rep_access(unsigned vcpu, uint32_t kind, uint64_t, void *)
{
    struct sim_core *core = sim_threads[vcpu].core;
    if (core->block)
        core->counts[sim_qemu_is_store(kind) ? SIGNAL_REP_STORE : SIGNAL_REP_LOAD]++;
}

void sim_handle_flush_line(unsigned vcpu, void *instruction)
{
    struct sim_thread *thread = &sim_threads[vcpu];
    const struct sim_instruction *flush = instruction;
    const uint64_t *registers = thread->vcpu.registers;
    uint64_t address = (uint64_t)(int64_t)flush->line.displacement;
    if (flush->line.base == SIM_RIP)
        address += thread->core->block_address + flush->offset + flush->length;
    else if (flush->line.base != SIM_NO_REGISTER)
        address += registers[flush->line.base];
    if (flush->line.index != SIM_NO_REGISTER)
        address += registers[flush->line.index] * flush->line.scale;
    sim_cache_flush_line(&thread->core->cache, address);
}

void sim_handle_flush_caches(unsigned vcpu, void *)
{
    sim_threads[vcpu].core->cache = (struct sim_cache){};
}
