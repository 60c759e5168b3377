/* Declarations shared by the files that connect the model to QEMU. */
#pragma once

#include "tools/sim/machine.h"
#include "tools/sim/qemu.h"
#include "tools/sim/stats.h"

#define CR4_TSD FLAG(2)
#define CR4_PCE FLAG(8)

/* A vCPU and its core. Only the vCPU's own thread touches it while QEMU runs. */
struct sim_thread {
    struct sim_vcpu vcpu;
    struct sim_core *core;
    uint64_t vmcb;
    uint32_t xcr0; /* for `avx512=count-only` */
    bool is_xsetbv_restarted;

    /* For `stats`, `smi-every` and `nmi-every`. */
    bool is_monitored;
    uint64_t private_idt;
    uint64_t last_instruction_count, last_watched_count, since_smi, since_nmi;
    bool in_image, msr_being_read;
    uint32_t msr_address;
    struct sim_stats stats;
};

extern struct sim_machine sim_machine;
extern struct sim_thread sim_threads[SIM_CORES_MAX];

/* An instruction's location and action, packed into a callback's data pointer. */
union sim_site {
    void *data;
    struct {
        uint16_t index, offset; /* in its block */
        uint8_t length, action;
    };
};

/* plugin.c: flushes QEMU's translations if the model needs more detail than they provide. */
void sim_update_instrumentation(struct sim_thread *thread);

/* trace.c: callbacks that trace the execution. */
sim_qemu_callback sim_handle_block, sim_handle_last_instruction, sim_handle_halt, sim_handle_flush_line,
    sim_handle_flush_caches;
sim_qemu_memory_callback sim_handle_access, sim_handle_rep_access;
unsigned sim_thread_get_context(const struct sim_thread *thread);
/* Sets the marker in the CS flags; an interrupt, a fault or a far branch clears it. */
void sim_thread_mark_code_segment(struct sim_thread *thread);

/* intercept.c: the callback before each instruction that sim_decode_intercept() names. */
sim_qemu_callback sim_handle_intercept;

/* avx512.c: handles XGETBV, XSETBV or an EVEX instruction. Returns the bytes to skip, or 0 to leave it to QEMU. */
unsigned sim_avx512_execute(struct sim_thread *thread, union sim_site site, uintptr_t host_pc);

/* interrupts.c */
void sim_thread_deliver_requests(struct sim_thread *thread);
void sim_thread_inject_interrupts(struct sim_thread *thread, uint64_t instructions);
void sim_thread_handle_rsm(struct sim_thread *thread);

/* stats_hooks.c. A core is acquired while it uses the IDT that it had at its last MSR access with CR4.PCE set. */
bool sim_thread_is_acquired(const struct sim_thread *thread);
void sim_monitor_block(struct sim_thread *thread, uint64_t address);
enum sim_msr_status sim_monitor_msr_access(struct sim_thread *thread, struct sim_msr_access *access);
sim_qemu_callback sim_handle_msr_read;
