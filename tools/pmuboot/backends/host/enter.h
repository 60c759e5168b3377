/* Entry to and exit from measured code, implemented in enter.asm. */
#pragma once

#include <signal.h>

#include "lib/math/base.h"

/* Set before the first call. */
extern uint64_t host_fs_base;    /* The C library's FS base for this thread. */
extern bool host_has_fsgsbase;   /* WRFSBASE may be used. */
extern uint32_t host_xsave_mask; /* The XSAVE components to reset; 0 where there is only FXSAVE. */

/* Calls `entry` with RSP at `stack`, then restores the registers, flags and FS base that C code relies on. */
void host_call_code(uint64_t entry, uint64_t stack);

/* A signal handler that restores RFLAGS and the FS base, then jumps to host_handle_signal. */
void host_enter_signal_handler(int signal, siginfo_t *info, void *context);
void host_handle_signal(int signal, siginfo_t *info, void *context);

/* In cpu_read_pmc: the instruction that may fault, and where to resume with the vector in EAX. */
extern const char host_rdpmc[], host_rdpmc_fixup[];

/* An empty restartable sequence, used to detect preemption. */
extern const struct rseq_cs host_empty_rseq;

/* Calls a built-in kernel on a worker thread, without signal handlers and without restoring RFLAGS or the FS base. */
void host_call_trusted_code(uint64_t entry);
extern thread_local bool host_is_worker_thread;
