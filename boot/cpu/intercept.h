/* Runs ring-0 code in ring 3, where each privileged instruction faults before it takes effect. The handler validates
 * the instruction, saves any MSR that it writes, and executes it in ring 0. */
#pragma once

#include "boot/cpu/trap.h"

/* Call before every `call`. Returns whether it is intercepted and must therefore start in ring 3. */
bool intercept_begin_call(struct per_cpu *cpu, const struct call_request *call);

/* Returns whether the call resumes. If not, cpu->result.rejection_reason is set if a write was rejected. */
bool intercept_handle_exception(struct per_cpu *cpu, struct trap_frame *frame);

/* Returns whether the debug exception was caused only by single-stepping a privileged instruction. */
bool intercept_end_step(struct per_cpu *cpu, struct trap_frame *frame);
