/* Acquires a CPU from the firmware, and releases it with its state restored. */
#pragma once

#include "lib/text/error.h"

/* Builds the IDT and page tables that all CPUs share. cpu_free_shared_tables is safe after a failure. */
[[nodiscard]] bool cpu_init_shared_tables(struct error *error);
void cpu_free_shared_tables(void);

/* Allocates one CPU's GDT, TSS and stacks; call on the BSP. Returns nullptr if out of memory. They are never freed,
 * because the task register cannot be cleared and keeps pointing to the TSS. */
struct per_cpu *create_per_cpu(void);

/* CPU_RUN_IDLE does not enable SYSCALL, so a parked CPU keeps the firmware's EFER.SCE and IA32_STAR. */
enum cpu_run_mode { CPU_RUN_MEASURE, CPU_RUN_IDLE };

/* Acquires the calling CPU, which must own `cpu`, calls `work`, and releases the CPU. The firmware's interrupts must be
 * held off. Makes no firmware call. Fails on an exception in `work`, the acquisition or the release. */
[[nodiscard]] bool cpu_run_exclusive(struct per_cpu *cpu, enum cpu_run_mode mode, void (*work)(void *), void *argument,
                                     struct error *error);

/* Halts the acquired CPU until it receives APIC_WAKE_VECTOR. Call apic_enable_local before another CPU may send that
 * IPI, which must be sent exactly once. */
void cpu_wait_for_wakeup(void);

/* Raises the interrupts that cpu_run_exclusive deferred or masked; without them the firmware's clock stops. Call on the
 * same CPU, once the firmware accepts interrupts again. */
void cpu_replay_interrupts(struct per_cpu *cpu);
