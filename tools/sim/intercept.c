/* Emulates CPUID, RDMSR, WRMSR, RDTSC, RDTSCP and RDPMC instead of QEMU. Each retires after it has taken effect. */
#include "tools/sim/plugin.h"

static void set_edx_eax(uint64_t *registers, uint64_t value)
{
    registers[RAX] = (uint32_t)value;
    registers[RDX] = value >> 32;
}

/* Returns MSR_UNKNOWN where QEMU has to raise an exception. */
static enum sim_msr_status execute_rdtsc(struct sim_thread *thread, union sim_site site)
{
    const struct sim_x86_state *state = thread->vcpu.state;
    struct sim_core *core = thread->core;
    if ((state->cr[4] & CR4_TSD) && (state->hflags & HFLAGS_CPL))
        return MSR_UNKNOWN;
    if (site.action == ACTION_RDTSCP) {
        if (!(sim_qemu_execute_cpuid(&thread->vcpu, 0x80000001, 0).edx & FLAG(27)))
            return MSR_UNKNOWN;
        thread->vcpu.registers[RCX] = (uint32_t)core->tsc_aux;
    }
    /* Firmware neither counts nor sets CR4.PCE, so it is not slowed down by tracing. */
    bool simulate = core->counters.any_enabled || (state->cr[4] & CR4_PCE);
    set_edx_eax(thread->vcpu.registers, sim_clocks_read_tsc(core, core->block_address + site.offset, simulate));
    sim_update_instrumentation(thread);
    return MSR_DONE;
}

static enum sim_msr_status emulate_instruction(struct sim_thread *thread, union sim_site site)
{
    enum sim_action action = site.action;
    if (action == ACTION_RDTSC || action == ACTION_RDTSCP)
        return execute_rdtsc(thread, site);
    uint64_t *registers = thread->vcpu.registers, value;
    uint32_t eax = (uint32_t)registers[RAX], ecx = (uint32_t)registers[RCX];
    if (action == ACTION_CPUID) {
        struct sim_leaf result = sim_core_execute_cpuid(thread->core, sim_qemu_execute_cpuid, &thread->vcpu, eax, ecx);
        registers[RAX] = result.eax;
        registers[RBX] = result.ebx;
        registers[RCX] = result.ecx;
        registers[RDX] = result.edx;
        return MSR_DONE;
    }
    if (action == ACTION_RDPMC) {
        if (!sim_core_read_pmc(thread->core, ecx, thread->vcpu.state->cr[4] & CR4_PCE, &value))
            return MSR_FAULT;
        set_edx_eax(registers, value);
        return MSR_DONE;
    }
    if (thread->vcpu.state->hflags & HFLAGS_CPL)
        return MSR_FAULT;
    struct sim_msr_access access = { ecx, action == ACTION_WRMSR, registers[RDX] << 32 | eax };
    enum sim_msr_status status = sim_monitor_msr_access(thread, &access);
    if (status == MSR_DONE && !access.write)
        set_edx_eax(registers, access.value);
    sim_update_instrumentation(thread);
    return status;
}

void sim_handle_intercept(unsigned vcpu, void *data)
{
    uintptr_t host_pc = (uintptr_t)__builtin_return_address(0);
    struct sim_thread *thread = &sim_threads[vcpu];
    struct sim_core *core = thread->core;
    union sim_site site = { data };
    bool guest = thread->vcpu.state->hflags & HFLAGS_GUEST;
    if (site.action == ACTION_VMRUN && !guest)
        thread->vmcb = thread->vcpu.registers[RAX];
    if (site.action == ACTION_RSM)
        sim_thread_handle_rsm(thread);
    if (site.action == ACTION_WRITE_CR3)
        core->cr3_write_count++;
    /* A nested guest's instructions are left to its hypervisor, except writes to CR8, at which QEMU can abort. */
    if (guest ? site.action != ACTION_WRITE_CR8 : site.action > ACTION_EVEX)
        return;

    sim_core_retire_before(core, site.index);
    sim_core_switch_context(core, sim_thread_get_context(thread));
    enum sim_msr_status status = MSR_DONE;
    if (!guest && site.action <= ACTION_RDPMC)
        status = emulate_instruction(thread, site);
    else if (!guest && !(site.length = (uint8_t)sim_avx512_execute(thread, site, host_pc)))
        return;
    sim_thread_mark_code_segment(thread);
    if (status == MSR_UNKNOWN)
        return;
    if (status == MSR_DONE && core->block)
        sim_core_retire_before(core, site.index + 1U);
    else if (status == MSR_DONE)
        sim_core_retire_synthetic(core, 1);
    core->block = nullptr;
    core->in_legacy_decode |= site.action != ACTION_EVEX; /* The others are microcoded. */
    if (core->requests)
        sim_thread_deliver_requests(thread);
    if (status == MSR_FAULT)
        sim_qemu_raise_gp(&thread->vcpu, host_pc);
    sim_qemu_skip_instruction(&thread->vcpu, host_pc, site.length);
}
