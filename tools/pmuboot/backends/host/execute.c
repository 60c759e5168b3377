/* Acquires a CPU by pinning this thread to it and catching the signals that measured code raises. */
#include <asm/hwcap2.h>
#include <cpuid.h>
#include <errno.h>
#include <sched.h>
#include <setjmp.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/rseq.h>
#include <ucontext.h>

#include "bench/platform/platform.h"
#include "tools/pmuboot/backends/host/enter.h"
#include "tools/pmuboot/backends/host/watchdog.h"
#include "tools/pmuboot/os/clock.h"

#define XSTATE_VECTORS    (BITS(2, 0) | BITS(7, 5)) /* x87, SSE and AVX; AVX-512 */
#define CALL_STACK_SIZE   (64 * KIB)
#define SIGNAL_STACK_SIZE (128 * KIB)

static const int caught_signals[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, WATCHDOG_SIGNAL };

static struct {
    struct memory_region call_stack, signal_stack; /* Mapped on first use and never unmapped. */
    sigjmp_buf callback_jump_buffer, call_jump_buffer;
    volatile sig_atomic_t is_in_call;
    unsigned step_limit;
    struct call_result trace;
    struct call_result signal_result; /* Written by the signal handler. */
} call_state;

void host_handle_signal(int signal, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    bool is_watchdog = signal == WATCHDOG_SIGNAL;
    if (is_watchdog && !call_state.is_in_call) {
        host_watchdog_set_timeout(0);
        return;
    }
    if (is_watchdog && !host_watchdog_has_expired())
        return;
    if (!is_watchdog && info->si_code <= 0) { /* Sent by a process, not raised by the CPU. */
        (void)sigaction(signal, &(struct sigaction){ .sa_handler = SIG_DFL }, nullptr);
        (void)raise(signal);
    }
    if (!is_watchdog && registers[REG_RIP] == (greg_t)host_rdpmc) {
        registers[REG_RAX] = registers[REG_TRAPNO];
        registers[REG_RIP] = (greg_t)host_rdpmc_fixup;
        return;
    }
    bool is_step = signal == SIGTRAP && info->si_code == TRAP_TRACE && call_state.is_in_call && call_state.step_limit;
    if (is_step && !record_trace_step(&call_state.trace, (uint64_t)registers[REG_RIP], call_state.step_limit))
        return;
    bool was_in_call = call_state.is_in_call;
    call_state.is_in_call = false;
    call_state.signal_result = (struct call_result){ .status = CALL_TIMED_OUT, .rip = (uint64_t)registers[REG_RIP] };
    call_state.signal_result.step_count = call_state.trace.step_count;
    if (!is_watchdog && !is_step) {
        call_state.signal_result.status = CALL_FAULTED;
        call_state.signal_result.vector = (unsigned)registers[REG_TRAPNO];
        call_state.signal_result.error_code = (uint64_t)registers[REG_ERR];
        call_state.signal_result.fault_address = (uint64_t)info->si_addr;
    }
    siglongjmp(was_in_call ? call_state.call_jump_buffer : call_state.callback_jump_buffer, 1);
}

/* Linux clears rseq_cs when it preempts, migrates or signals the thread, so preemption is detected without a system
 * call. If the thread has no rseq area, its context switches are counted instead. */
static volatile struct rseq *get_rseq_area(void)
{
    return __rseq_size ? (struct rseq *)(host_fs_base + (uint64_t)__rseq_offset) : nullptr;
}

static long get_context_switch_count(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_nivcsw : 0;
}

static long start_preemption_check(void)
{
    if (!get_rseq_area())
        return get_context_switch_count();
    get_rseq_area()->rseq_cs = (uintptr_t)&host_empty_rseq;
    return 0;
}

struct call_result platform_call_code(const struct call_request *call)
{
    if (host_is_worker_thread) {
        host_call_trusted_code(call->entry);
        return (struct call_result){ .status = CALL_RETURNED };
    }
    if (sigsetjmp(call_state.call_jump_buffer, 0)) {
        host_watchdog_set_timeout(0);
        return call_state.signal_result;
    }
    host_watchdog_set_timeout(call->timeout_ticks);
    call_state.trace = (struct call_result){};
    call_state.step_limit = call->trace_steps;
    uint64_t start_ns = call->measures_cpu_time ? read_clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
    long switch_count = start_preemption_check();
    call_state.is_in_call = true;
    host_call_code(call->entry, call_state.call_stack.address + call_state.call_stack.size);
    call_state.is_in_call = false;
    struct call_result result = call_state.trace;
    result.disturbed = get_rseq_area() ? !get_rseq_area()->rseq_cs : get_context_switch_count() != switch_count;
    if (call->measures_cpu_time)
        result.cpu_ticks = (uint64_t)((double)(read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) *
                                      (double)platform_calibrate_tsc().hz / NS_PER_SECOND);
    return result;
}

/* Queries the real CPU, even while cpu_read_cpuid replays a dump. */
static uint32_t get_enabled_vector_state(void)
{
    uint32_t eax, ebx, ecx, edx;
    __cpuid(1, eax, ebx, ecx, edx);
    if (!(ecx & bit_OSXSAVE))
        return 0;
    __asm__ volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
    return eax & XSTATE_VECTORS;
}

static bool init_call_state(struct error *error)
{
    host_fs_base = (uintptr_t)__builtin_thread_pointer();
    if (call_state.signal_stack.size)
        return true;
    host_has_fsgsbase = getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE;
    host_xsave_mask = get_enabled_vector_state();
    platform_unmap_region(&call_state.call_stack);
    return platform_map_region(&call_state.call_stack, CALL_STACK_SIZE, SMALL_PAGE, error) &&
           platform_map_region(&call_state.signal_stack, SIGNAL_STACK_SIZE, SMALL_PAGE, error);
}

static bool run_guarded_callback(void (*callback)(void *), void *argument, struct error *error)
{
    if (sigsetjmp(call_state.callback_jump_buffer, 0))
        return error_set(error, "exception %u at %#lx in pmuboot itself", call_state.signal_result.vector,
                         call_state.signal_result.rip);
    callback(argument);
    return true;
}

/* The handler exits through siglongjmp, so SA_NODEFER keeps its signal unblocked. */
static bool run_with_signal_handlers(void (*callback)(void *), void *argument, struct error *error)
{
    struct sigaction action = { .sa_sigaction = host_enter_signal_handler,
                                .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART };
    struct sigaction old_actions[ARRAY_LENGTH(caught_signals)];
    stack_t stack = { .ss_sp = (void *)call_state.signal_stack.address, .ss_size = call_state.signal_stack.size },
            old_stack;
    sigset_t caught_mask, old_mask;
    if (sigaltstack(&stack, &old_stack) != 0)
        return error_set(error, "cannot set a signal stack: %s", strerror(errno));
    (void)sigemptyset(&caught_mask);
    for (size_t i = 0; i < ARRAY_LENGTH(caught_signals); i++) {
        (void)sigaction(caught_signals[i], &action, &old_actions[i]);
        (void)sigaddset(&caught_mask, caught_signals[i]);
    }
    (void)pthread_sigmask(SIG_UNBLOCK, &caught_mask, &old_mask);

    bool success = host_watchdog_open(error);
    if (success) {
        success = run_guarded_callback(callback, argument, error);
        host_watchdog_close();
    }

    (void)pthread_sigmask(SIG_SETMASK, &old_mask, nullptr);
    for (size_t i = 0; i < ARRAY_LENGTH(caught_signals); i++)
        (void)sigaction(caught_signals[i], &old_actions[i], nullptr);
    (void)sigaltstack(&old_stack, nullptr);
    return success;
}

bool platform_run_on_cpu(unsigned cpu, void (*callback)(void *), void *argument, struct error *error)
{
    cpu_set_t old_affinity, affinity = {};
    CPU_SET(cpu, &affinity);
    if (sched_getaffinity(0, sizeof old_affinity, &old_affinity) != 0 ||
        sched_setaffinity(0, sizeof affinity, &affinity) != 0)
        return error_set(error, "cannot run on CPU %u: it is absent, offline or outside this process's cpuset", cpu);
    bool success = init_call_state(error) && run_with_signal_handlers(callback, argument, error);
    (void)sched_setaffinity(0, sizeof old_affinity, &old_affinity);
    return success;
}
