/* The timeout of a call. It counts the CPU's running time, which in a guest can be less than the elapsed TSC time. */
#pragma once

#include "boot/cpu/trap.h"

/* `ticks` is 0 for no timeout. Fails if no watchdog source works. Clearing cpu->timeout.ticks cancels the timeout. */
[[nodiscard]] bool start_call_timeout(struct per_cpu *cpu, uint64_t ticks);

/* Returns whether the call has timed out; if not, rearms the watchdog. */
bool timeout_handle_nmi(struct per_cpu *cpu, const struct trap_frame *frame);
