/* Exceptions and interrupts on an acquired CPU. The entry code is in trap_entry.asm. */
#pragma once

#include "boot/cpu/percpu.h"

enum { TRAP_VECTORS = 256 };

enum { REGISTER_RAX, REGISTER_RCX, REGISTER_RDX, REGISTER_RSP = 4, REGISTER_RBP, GENERAL_REGISTERS = 16 };

struct trap_frame {
    uint64_t cr0, cr2, cr3, cr4;
    uint64_t registers[GENERAL_REGISTERS]; /* Indexed by register encoding. The RSP slot is unused. */
    uint64_t vector, error_code;
    uint64_t rip, cs, rflags, rsp, ss;
};

static inline void trap_set_ring(struct trap_frame *frame, bool user_mode)
{
    frame->cs = user_mode ? SELECTOR_USER_CODE : SELECTOR_KERNEL_CODE;
    frame->ss = user_mode ? SELECTOR_USER_DATA : SELECTOR_KERNEL_DATA;
}

void handle_trap(struct per_cpu *cpu, struct trap_frame *frame);

struct idt_gate {
    uint16_t offset_low, selector;
    uint8_t ist, attributes;
    uint16_t offset_middle;
    uint32_t offset_high, reserved;
};

void trap_fill_idt(struct idt_gate gates[TRAP_VECTORS]);

struct sandbox_entry {
    uint64_t rip, cs, rflags, rsp, ss, cr3;
};

#pragma GCC visibility push(hidden)
extern const uint8_t trap_code_start[], trap_code_end[], sandbox_exit[], sandbox_exit_end[], halt_instruction[];
extern const uint8_t trap_return[], unwindable_return[], extable_start[], extable_fixup[];
extern const uint8_t trap_stubs[TRAP_VECTORS][16], software_interrupt_stubs[TRAP_VECTORS][4];

void enter_sandbox(void *entry);

/* While `function` runs, *stack holds the RSP with which handle_trap can force this call to return. */
void call_unwindable_function(void (*function)(void *), void *argument, uint64_t *stack);

void halt_until_interrupt(void);
void load_code_segment(uint64_t selector);
#pragma GCC visibility pop
