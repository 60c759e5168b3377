/* Overflow interrupts, and the SMIs and NMIs of `smi-every` and `nmi-every`. */
#include "tools/sim/plugin.h"

enum { APIC_ICR = 0x300, APIC_LVTPC = 0x340, MODE_FIXED = 0, MODE_SMI = 2, MODE_NMI = 4 };
constexpr int SMI_STUB_INSTRUCTIONS = 500;
constexpr int SMI_STUB_MICROSECONDS = 50;

#define LVT_MASKED  (1U << 16)
#define ICR_TO_SELF (1U << 14 | 1U << 18)

static _Atomic bool firmware_handles_smis;

static void raise_pmi(struct sim_thread *thread)
{
    struct sim_vcpu *vcpu = &thread->vcpu;
    uint32_t entry = sim_qemu_read_apic(vcpu, APIC_LVTPC);
    if (entry & LVT_MASKED)
        return;
    if (thread->core->model.uarch & ANY_INTEL)
        sim_qemu_write_apic(vcpu, APIC_LVTPC, entry | LVT_MASKED);
    unsigned mode = SLICE(entry, 10, 8);
    if (mode == MODE_NMI || mode == MODE_SMI)
        sim_qemu_raise_interrupt(vcpu, mode == MODE_NMI ? INTERRUPT_NMI : INTERRUPT_SMI);
    else if (mode == MODE_FIXED)
        sim_qemu_write_apic(vcpu, APIC_ICR, ICR_TO_SELF | SLICE(entry, 7, 0));
}

static void deliver_interrupts(void *, void *data)
{
    uintptr_t requests = (uintptr_t)data & 0xFF;
    struct sim_thread *thread = &sim_threads[(uintptr_t)data >> 8];
    if (requests & REQUEST_PMI)
        raise_pmi(thread);
    if (requests & REQUEST_SMI)
        sim_qemu_raise_interrupt(&thread->vcpu, INTERRUPT_SMI);
    /* Firmware's own IDT would stop the machine at an NMI. */
    if ((requests & REQUEST_NMI) && sim_thread_is_acquired(thread)) {
        thread->stats.nmi_count++;
        sim_qemu_raise_interrupt(&thread->vcpu, INTERRUPT_NMI);
    }
}

void sim_thread_deliver_requests(struct sim_thread *thread)
{
    struct sim_core *core = thread->core;
    sim_qemu_defer_work(&thread->vcpu, deliver_interrupts, (void *)((uintptr_t)core->number << 8 | core->requests));
    core->requests = 0;
}

void sim_thread_handle_rsm(struct sim_thread *thread)
{
    thread->core->smi_count++;
    firmware_handles_smis = true;
}

/* A real SMI would crash firmware that has no handler, so the model emulates one. */
static void emulate_smi_handler(struct sim_thread *thread)
{
    struct sim_core *core = thread->core;
    unsigned context = core->counters.context;
    sim_core_switch_context(core, CONTEXT_SMM);
    sim_core_retire_synthetic(core, SMI_STUB_INSTRUCTIONS);
    thread->last_instruction_count += SMI_STUB_INSTRUCTIONS;
    sim_machine_busy_wait(core->machine, (uint64_t)(core->machine->tsc_hz * SMI_STUB_MICROSECONDS / 1e6));
    core->smi_count++;
    core->tsc_read_rip = 0;
    sim_core_switch_context(core, context);
}

static bool has_period_elapsed(uint64_t *elapsed, uint64_t instructions, uint64_t period)
{
    *elapsed += instructions;
    if (!period || *elapsed < period)
        return false;
    *elapsed = 0;
    return true;
}

void sim_thread_inject_interrupts(struct sim_thread *thread, uint64_t instructions)
{
    const struct sim_options *options = &sim_machine.options;
    if (has_period_elapsed(&thread->since_nmi, instructions, options->nmi_every))
        thread->core->requests |= REQUEST_NMI;
    if (!has_period_elapsed(&thread->since_smi, instructions, options->smi_every))
        return;
    if (firmware_handles_smis)
        thread->core->requests |= REQUEST_SMI;
    else
        emulate_smi_handler(thread);
}
