/* A version-independent interface to QEMU. */
#pragma once

#include "tools/sim/cpuid_dump.h"

struct qemu_plugin_tb;
struct qemu_plugin_insn;

struct sim_segment {
    uint32_t selector;
    uint64_t base;
    uint32_t limit, flags;
};

/* The part of QEMU's CPUX86State that follows the general registers. sim_qemu_attach() checks the layout. */
struct sim_x86_state {
    uint64_t eip, eflags, lazy_flags[3];
    uint32_t lazy_operation, direction, hflags, hflags2;
    struct sim_segment es, cs, ss, ds, fs, gs, ldt, tr, gdt, idt;
    uint64_t cr[5];
};

#define HFLAGS_CPL   SPAN(1, 0)
#define HFLAGS_CS32  FLAG(4)
#define HFLAGS_CS64  FLAG(15)
#define HFLAGS_SMM   FLAG(19)
#define HFLAGS_GUEST FLAG(21)

enum { RAX, RCX, RDX, RBX, RSP };

/* `state` is current at the start of a block and, except for `eip`, before an instruction that a QEMU helper runs. */
struct sim_vcpu {
    void *object;
    uint64_t *registers;
    struct sim_x86_state *state;
};

typedef void sim_qemu_callback(unsigned vcpu, void *data);
typedef void sim_qemu_memory_callback(unsigned vcpu, uint32_t kind, uint64_t address, void *data);

/* The plugin's entry points, defined in plugin.c. */
bool sim_plugin_install(unsigned vcpus, int count, char **arguments, char *message);
void sim_handle_translation(struct qemu_plugin_tb *translation);
void sim_handle_flush(void); /* all translations are discarded; no vCPU is running */
void sim_handle_exit(void);

/* Call at reset. Exits with an error if the layout of the CPU state is unknown. */
void sim_qemu_attach(struct sim_vcpu *vcpu, unsigned index);
unsigned sim_qemu_get_current_vcpu(void);

/* At translation. */
size_t sim_qemu_get_block_length(struct qemu_plugin_tb *block);
struct qemu_plugin_insn *sim_qemu_get_instruction(struct qemu_plugin_tb *block, size_t index, uint8_t bytes[16],
                                                  size_t *length);
void sim_qemu_hook_block(struct qemu_plugin_tb *block, sim_qemu_callback *callback, void *data);
void sim_qemu_hook_instruction(struct qemu_plugin_insn *instruction, sim_qemu_callback *callback, void *data,
                               bool reads_registers);
void sim_qemu_hook_access(struct qemu_plugin_insn *instruction, sim_qemu_memory_callback *callback);
/* If false, `reads_registers` has no effect, and a register is current only if QEMU itself has stored it. */
bool sim_qemu_syncs_registers(void);

/* From a memory callback. */
bool sim_qemu_is_store(uint32_t kind);

/* From a callback before an instruction, whose return address is `host_pc`. */
[[noreturn]] void sim_qemu_skip_instruction(struct sim_vcpu *vcpu, uintptr_t host_pc, unsigned length);
[[noreturn]] void sim_qemu_raise_gp(struct sim_vcpu *vcpu, uintptr_t host_pc);

/* Both take effect once the vCPU leaves its current block. */
void sim_qemu_flush_translations(struct sim_vcpu *vcpu);
void sim_qemu_defer_work(struct sim_vcpu *vcpu, void (*work)(void *object, void *data), void *data);

/* From deferred work. */
enum sim_qemu_interrupt { INTERRUPT_SMI = 0x40, INTERRUPT_NMI = 0x200 };
void sim_qemu_raise_interrupt(struct sim_vcpu *vcpu, enum sim_qemu_interrupt interrupt);
uint32_t sim_qemu_read_apic(struct sim_vcpu *vcpu, unsigned offset);
void sim_qemu_write_apic(struct sim_vcpu *vcpu, unsigned offset, uint32_t value);

bool sim_qemu_read_virtual(struct sim_vcpu *vcpu, uint64_t address, void *bytes, size_t size);
uint64_t sim_qemu_read_physical(struct sim_vcpu *vcpu, uint64_t address);
struct sim_leaf sim_qemu_execute_cpuid(void *vcpu, uint32_t leaf, uint32_t subleaf);
uint64_t sim_qemu_read_ticks(void);
