/* Per-CPU state. The sandbox maps the first page read-only, and call_page and the stacks writable. */
#pragma once

#include "bench/platform/platform.h"
#include "boot/cpu/apic.h"
#include "boot/cpu/user_state.h"
#include "boot/cpu/watchdog.h"
#include "boot/uefi/x86.h"

/* These descriptors follow a copy of the firmware's GDT, so its selectors stay valid while the tables are swapped. The
 * TSS is beyond the firmware's GDT limit, so its AP startup code does not touch it. SYSRET requires this order. */
enum {
    SELECTOR_KERNEL_CODE = 0x800,
    SELECTOR_KERNEL_DATA = 0x808,
    SELECTOR_USER_DATA = 0x810 | 3,
    SELECTOR_USER_CODE = 0x818 | 3,
    SELECTOR_TSS = 0x820,
    GDT_SIZE = 0x830,
};

enum trap_stack { STACK_GENERAL, STACK_NMI, STACK_ABORT, TRAP_STACK_COUNT };

struct [[gnu::packed]] tss {
    uint32_t reserved;
    uint64_t rsp[3];
    uint64_t reserved2;
    uint64_t ist[7];
    uint8_t reserved3[10];
    uint16_t io_map_base;
};

struct per_cpu {
    uint64_t gdt[GDT_SIZE / 8]; /* First, so that the GDTR base is the address of this struct. */
    uint64_t cr0, cr3, cr4;     /* The host's values. trap_entry.asm hardcodes their offsets. */
    struct tss tss;

    /* The RSP that a trap unwinds to, out of `work` and out of measured code; 0 while that is not running. */
    uint64_t work_stack, call_stack;
    struct call_result work_fault;

    const struct call_request *call;
    struct call_result result;
    volatile struct {
        uint64_t ticks, start; /* `ticks` is 0 outside a call that has a timeout. */
        uint64_t extension;    /* Added to `ticks` for this call's intercepted instructions. */
        uint64_t slack;        /* Extra watchdog delay after host preemption, until the CPU is released. */
    } timeout;
    bool in_range; /* Execution is inside the range of call->views. */
    struct {
        unsigned remaining_count; /* 0 while instructions are not intercepted. */
        bool stepping;            /* A privileged instruction is being single-stepped in ring 0. */
        uint64_t debugctl;
        bool had_trap_flag;
    } intercept;

    volatile bool sleeping, woken, draining, drained;
    volatile uint64_t nmi_count;
    uint64_t deferred_interrupts[4]; /* A bitmap indexed by vector. */
    struct watchdog_state watchdog;
    struct apic_state apic;

    alignas(PAGE_SIZE) uint64_t call_page[PAGE_SIZE / 8];
    uint8_t stacks[TRAP_STACK_COUNT][2 * PAGE_SIZE];

    struct user_state user;
};

static_assert(offsetof(struct per_cpu, call_page) == PAGE_SIZE, "the state must fit its read-only page");

static inline struct per_cpu *get_this_cpu(void)
{
    struct descriptor_table_register gdt;
    __asm__ volatile("sgdt %0" : "=m"(gdt));
    return (struct per_cpu *)gdt.base;
}

/* Zeroes the vector registers and resets MXCSR and the x87 control word, as platform_call_code specifies. */
void cpu_reset_vector_state(void);

/* Undoes an XSETBV of measured code. */
void cpu_reset_xcr0(void);
