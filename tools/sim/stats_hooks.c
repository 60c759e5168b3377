/* Monitors the guest, for `stats` and for the interrupts that are injected while a core is acquired. */
#include "tools/sim/plugin.h"

enum { PAGE_SIZE = 4096, IMAGE_SIZE_MAX = 64 << 20, PE_HEADER_OFFSET = 0x3C, PE_SIZE_OF_IMAGE = 0x50 };

static _Atomic uint64_t image_start, image_size;

bool sim_thread_is_acquired(const struct sim_thread *thread)
{
    const struct sim_x86_state *state = thread->vcpu.state;
    return thread->private_idt && state->idt.base == thread->private_idt && !(state->hflags & HFLAGS_SMM);
}

/* Sets `image_start` and `image_size` to the PE image that contains `address`. */
static void find_image(struct sim_vcpu *vcpu, uint64_t address)
{
    for (uint64_t page = address & ~(PAGE_SIZE - 1ULL); address - page < IMAGE_SIZE_MAX; page -= PAGE_SIZE) {
        uint16_t magic;
        uint32_t header, size;
        if (!sim_qemu_read_virtual(vcpu, page, &magic, sizeof magic))
            return;
        if (magic == ('M' | 'Z' << 8) && sim_qemu_read_virtual(vcpu, page + PE_HEADER_OFFSET, &header, sizeof header) &&
            sim_qemu_read_virtual(vcpu, page + header + PE_SIZE_OF_IMAGE, &size, sizeof size)) {
            image_start = page;
            image_size = size;
            return;
        }
    }
}

static void detect_cpu_acquisition(struct sim_thread *thread)
{
    const struct sim_x86_state *state = thread->vcpu.state;
    const struct sim_options *options = &sim_machine.options;
    if (!(options->stats_path || options->smi_every || options->nmi_every) || !(state->cr[4] & CR4_PCE) ||
        (state->hflags & HFLAGS_SMM))
        return;
    if (!thread->is_monitored && !image_size)
        find_image(&thread->vcpu, state->eip);
    thread->private_idt = state->idt.base;
    thread->is_monitored = true;
    sim_machine_require_detail(&sim_machine, DETAIL_BLOCKS);
}

void sim_monitor_block(struct sim_thread *thread, uint64_t address)
{
    const struct sim_core *core = thread->core;
    uint64_t instructions = core->instructions + core->counts[SIGNAL_INSTRUCTION] - thread->last_instruction_count;
    uint64_t watched = core->watched_count + core->counts[SIGNAL_WATCHED] - thread->last_watched_count;
    thread->last_instruction_count += instructions;
    thread->last_watched_count += watched;
    bool is_acquired = sim_thread_is_acquired(thread), in_smm = core->counters.context & CONTEXT_SMM;
    if (sim_machine.options.stats_path && !in_smm) {
        sim_handle_msr_read(core->number, nullptr);
        sim_stats_add_counts(&thread->stats, is_acquired, instructions, thread->in_image ? instructions : 0, watched);
        thread->in_image = address - image_start < image_size;
    }
    if (is_acquired)
        sim_thread_inject_interrupts(thread, instructions);
}

enum sim_msr_status sim_monitor_msr_access(struct sim_thread *thread, struct sim_msr_access *access)
{
    detect_cpu_acquisition(thread);
    if (!sim_machine.options.stats_path)
        return sim_core_access_msr(thread->core, access);
    enum sim_msr_status status =
        sim_stats_access_msr(&thread->stats, thread->core, access, sim_thread_is_acquired(thread));
    thread->msr_being_read = status == MSR_UNKNOWN && !access->write && thread->core->block;
    thread->msr_address = access->address;
    return status;
}

void sim_handle_msr_read(unsigned vcpu, void *)
{
    struct sim_thread *thread = &sim_threads[vcpu];
    const uint64_t *registers = thread->vcpu.registers;
    if (thread->msr_being_read)
        sim_stats_record_msr(&thread->stats, thread->msr_address, registers[RDX] << 32 | (uint32_t)registers[RAX]);
    thread->msr_being_read = false;
}
