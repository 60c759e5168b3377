#include "tools/pmuboot/os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/pmuboot/os/clock.h"

enum { CHILDREN_MAX = 256 };

static _Atomic pid_t child_pids[CHILDREN_MAX];
static void (*volatile exit_handler)(void);
static atomic_bool defers_interrupt, fork_disabled;
static atomic_int deferred_signal;
static _Atomic double repeat_deadline_ms;

static void replace_child(pid_t old_pid, pid_t new_pid)
{
    for (size_t i = 0; i < CHILDREN_MAX; i++) {
        pid_t expected = old_pid;
        if (atomic_compare_exchange_strong(&child_pids[i], &expected, new_pid))
            return;
    }
}

static void clean_up_process(void)
{
    for (size_t i = 0; i < CHILDREN_MAX; i++) {
        pid_t child = atomic_exchange(&child_pids[i], 0);
        if (child > 0 && kill(child, SIGKILL) == 0)
            (void)waitpid(child, nullptr, 0);
    }
    if (exit_handler)
        exit_handler();
}

/* timeout(1) signals the process and then its group, and on a hangup both the shell and the kernel send SIGHUP. */
static void start_repeat_interval(void)
{
    enum { REPEAT_INTERVAL_MS = 1000 };
    repeat_deadline_ms = read_monotonic_ms() + REPEAT_INTERVAL_MS;
}

/* Returns false if the signal must terminate the program now. */
static bool defer_signal(int signal_number)
{
    if (read_monotonic_ms() < repeat_deadline_ms)
        return true;
    if (!defers_interrupt || atomic_exchange(&deferred_signal, signal_number))
        return false;
    start_repeat_interval();
    fork_disabled = true;
    for (size_t i = 0; i < CHILDREN_MAX; i++) {
        pid_t child = child_pids[i];
        if (child > 0)
            (void)kill(child, SIGTERM);
    }
    return true;
}

static void handle_termination_signal(int signal_number)
{
    if ((signal_number == SIGINT || signal_number == SIGTERM || signal_number == SIGHUP) && defer_signal(signal_number))
        return;
    clean_up_process();
    (void)signal(signal_number, SIG_DFL);
    (void)raise(signal_number);
}

static void install_exit_handlers(void)
{
    static const int termination_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE };
    struct sigaction action = { .sa_handler = handle_termination_signal, .sa_flags = SA_RESTART }, old_action;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < ARRAY_LENGTH(termination_signals); i++)
        if (sigaction(termination_signals[i], nullptr, &old_action) == 0 &&
            old_action.sa_handler == SIG_DFL) /* Keeps nohup's SIG_IGN. */
            sigaction(termination_signals[i], &action, nullptr);
    (void)atexit(clean_up_process);
}

static pthread_once_t handlers_once = PTHREAD_ONCE_INIT;

void process_set_exit_handler(void (*handler)(void))
{
    exit_handler = handler;
    pthread_once(&handlers_once, install_exit_handlers);
}

void process_defer_interrupt(void)
{
    pthread_once(&handlers_once, install_exit_handlers);
    defers_interrupt = true;
}

const char *process_get_deferred_interrupt(void)
{
    fork_disabled = false;
    int signal_number = deferred_signal;
    return !signal_number             ? nullptr
           : signal_number == SIGINT  ? "Ctrl-C"
           : signal_number == SIGTERM ? "SIGTERM"
                                      : "SIGHUP";
}

void process_raise_interrupt(void)
{
    defers_interrupt = false;
    repeat_deadline_ms = 0;
    if (deferred_signal)
        (void)raise(deferred_signal);
}

void process_ignore_repeated_interrupt(void)
{
    pthread_once(&handlers_once, install_exit_handlers);
    start_repeat_interval();
}

/* Signals are blocked until the parent has recorded the child and the child has dropped the SIGTERM handler. */
pid_t process_fork(void)
{
    sigset_t all_signals, saved_mask;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_BLOCK, &all_signals, &saved_mask);
    errno = EINTR;
    pid_t child = fork_disabled ? -1 : fork();
    if (child > 0)
        replace_child(0, child);
    if (child == 0)
        (void)signal(SIGTERM, SIG_DFL);
    pthread_sigmask(SIG_SETMASK, &saved_mask, nullptr);
    return child;
}

/* Returns only on failure. */
static void exec_child(const char *const *argv, int stdout_fd, int stderr_fd, pid_t parent)
{
    /* Kills the child if the parent receives SIGKILL, which no handler can catch. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        return;
    int null_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (null_fd >= 0 && dup2(null_fd, STDIN_FILENO) >= 0 && (stdout_fd < 0 || dup2(stdout_fd, STDOUT_FILENO) >= 0) &&
        (stderr_fd < 0 || dup2(stderr_fd, STDERR_FILENO) >= 0))
        execvp(argv[0], (char *const *)argv);
}

/* If exec fails, the child writes errno to a pipe. A successful exec closes the pipe. */
pid_t process_start(const char *const *argv, int stdout_fd, int stderr_fd, struct error *error)
{
    pthread_once(&handlers_once, install_exit_handlers);
    int errno_pipe[2];
    bool has_pipe = pipe2(errno_pipe, O_CLOEXEC) == 0;
    pid_t parent = getpid(), child = has_pipe ? process_fork() : -1;
    if (child == 0) {
        exec_child(argv, stdout_fd, stderr_fd, parent);
        _exit(write(errno_pipe[1], &errno, sizeof errno) < 0);
    }
    int error_number = child < 0 ? errno : 0;
    if (has_pipe) {
        close(errno_pipe[1]);
        if (child > 0 && TEMP_FAILURE_RETRY(read(errno_pipe[0], &error_number, sizeof error_number)) > 0)
            process_wait(child);
        close(errno_pipe[0]);
    }
    if (!error_number)
        return child;
    error_format_message(error, "cannot run %s: %s", argv[0], strerror(error_number));
    errno = error_number;
    return -1;
}

int process_reap(pid_t pid)
{
    /* Removes `pid` from child_pids before reaping it, because the kernel can reuse it afterwards. */
    siginfo_t info;
    int status = SIGKILL;
    (void)TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)pid, &info, WEXITED | WNOWAIT));
    replace_child(pid, 0);
    (void)waitpid(pid, &status, 0);
    return status;
}

int process_wait(pid_t pid)
{
    int status = process_reap(pid);
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL_BASE + WTERMSIG(status);
}
