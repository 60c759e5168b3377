/* Restores the MSRs and system registers that ring-0 user code changes. */
#pragma once

#include "bench/engine/kernel.h"
#include "bench/session/log.h"

/* Call before `kernel` first runs. Has no effect on code without an opcode that writes such a register. */
void system_state_protect(const struct kernel *kernel);

/* Call after its last run. Logs an error if an MSR could not be restored. */
void system_state_restore(struct log *log);
