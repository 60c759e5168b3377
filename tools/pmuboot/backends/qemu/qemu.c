#include "tools/pmuboot/backends/qemu/qemu.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/text/string_utils.h"
#include "tools/pmuboot/backends/qemu/command_line.h"
#include "tools/pmuboot/backends/qemu/cpu_clock.h"
#include "tools/pmuboot/backends/qemu/firmware.h"
#include "tools/pmuboot/backends/qemu/threads.h"
#include "tools/pmuboot/os/clock.h"
#include "tools/pmuboot/os/files.h"
#include "tools/pmuboot/os/print_error.h"
#include "tools/pmuboot/os/process.h"

constexpr int POLL_INTERVAL_MS = 250;
constexpr int SHUTDOWN_TIMEOUT_MS = 20 * 1000;

struct qemu_process {
    const struct qemu_guest_config *guest;
    guest_serial_reader *reader;
    void *context;
    pid_t pid;
    int serial_fd, stderr_fd, clock_socket;
    struct qemu_cpu_clock clock;
    bool has_output;
    char stderr_output[480]; /* QEMU's diagnostics, joined into one line. */
    double idle_ms, last_poll_ms;
    struct qemu_thread_times thread_times;
};

static bool is_process_stopped(pid_t child)
{
    siginfo_t info = {};
    return waitid(P_PID, (id_t)child, &info, WSTOPPED | WNOHANG | WNOWAIT) == 0 && info.si_pid == child;
}

/* Accumulates idle_ms, excluding the time in which QEMU waits for a host CPU or either process is stopped. */
static void update_idle_time(struct qemu_process *qemu)
{
    double elapsed_ms = read_monotonic_ms() - qemu->last_poll_ms;
    if (elapsed_ms < POLL_INTERVAL_MS)
        return;
    qemu->last_poll_ms += elapsed_ms;
    cpu_clock_add_sample(&qemu->clock, qemu->pid, qemu->last_poll_ms);
    struct qemu_thread_times times = qemu->clock.threads.total;
    double running = (double)times.running_ns - (double)qemu->thread_times.running_ns;
    double waiting = (double)times.waiting_ns - (double)qemu->thread_times.waiting_ns;
    if (!is_process_stopped(qemu->pid))
        qemu->idle_ms +=
            MIN(elapsed_ms, 2 * POLL_INTERVAL_MS) * (running > 0 && waiting > 0 ? running / (running + waiting) : 1);
    qemu->thread_times = times;
}

static void read_qemu_stderr(struct qemu_process *qemu)
{
    char bytes[4096];
    ssize_t size = read(qemu->stderr_fd, bytes, sizeof bytes - 1);
    if (size <= 0) {
        qemu->stderr_fd = -1;
        return;
    }
    bytes[size] = '\0';
    char *rest = bytes;
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (*line && !strstr(line, ": warning: "))
            string_append_format(qemu->stderr_output, sizeof qemu->stderr_output, "%s%s", line, rest ? "; " : "");
}

/* After these errors QEMU keeps running with the guest permanently paused. */
static const char *find_kvm_error(const struct qemu_process *qemu)
{
    static const char *const error_patterns[] = { "KVM internal error", "KVM: entry failed", "KVM: unknown exit",
                                                  "kvm run failed" };
    for (size_t i = 0; i < ARRAY_LENGTH(error_patterns); i++)
        if (strstr(qemu->stderr_output, error_patterns[i]))
            return error_patterns[i];
    return nullptr;
}

/* Returns QEMU's exit status. A graceful shutdown is slower, but lets the simulator write its output files. */
static int stop_qemu(const struct qemu_process *qemu, bool graceful)
{
    if (graceful && kill(qemu->pid, SIGTERM) == 0)
        (void)poll(&(struct pollfd){ .fd = qemu->stderr_fd }, 1, SHUTDOWN_TIMEOUT_MS); /* Until it closes the pipe. */
    kill(qemu->pid, SIGKILL);
    return process_wait(qemu->pid);
}

static enum guest_exit_reason classify_qemu_exit(struct qemu_process *qemu, struct error *error)
{
    int status = stop_qemu(qemu, false);
    if (status == 0 && qemu->has_output) {
        error_format_message(error, "the guest reset or switched off before the end of its plan");
        return GUEST_EXIT_FAILED;
    }
    size_t length = strlen(qemu->stderr_output);
    if (length >= 2 && strcmp(qemu->stderr_output + length - 2, "; ") == 0)
        qemu->stderr_output[length - 2] = '\0';
    error_format_message(error, "QEMU ended with status %d%s%s", status, length ? ": " : "", qemu->stderr_output);
    bool has_user_settings = qemu->guest->extra_arguments.count || qemu->guest->simulator_settings.count;
    return status == 1 && !qemu->has_output && has_user_settings ? GUEST_EXIT_INVALID_CONFIG : GUEST_EXIT_FAILED;
}

/* QEMU has exited when this returns. */
static enum guest_exit_reason supervise_guest(struct qemu_process *qemu, struct error *error)
{
    qemu->last_poll_ms = read_monotonic_ms();
    cpu_clock_add_sample(&qemu->clock, qemu->pid, qemu->last_poll_ms);
    while (qemu->serial_fd >= 0 || qemu->stderr_fd >= 0) {
        struct pollfd poll_fds[] = { { .fd = qemu->serial_fd, .events = POLLIN },
                                     { .fd = qemu->stderr_fd, .events = POLLIN },
                                     { .fd = qemu->clock_socket, .events = POLLIN } };
        (void)poll(poll_fds, ARRAY_LENGTH(poll_fds), POLL_INTERVAL_MS);
        update_idle_time(qemu);
        if (poll_fds[2].revents &&
            !cpu_clock_serve_request(&qemu->clock, qemu->pid, read_monotonic_ms(), qemu->clock_socket))
            qemu->clock_socket = -1;
        if (poll_fds[0].revents) {
            char bytes[64 * KIB];
            ssize_t size = read(qemu->serial_fd, bytes, sizeof bytes);
            if (size <= 0) {
                qemu->serial_fd = -1;
                continue;
            }
            /* The firmware's first output comes after all vCPU threads exist and before the image starts. */
            if (!qemu->has_output && qemu->guest->use_kvm && qemu_pin_vcpu_threads(qemu->pid) < qemu->guest->cpu_count)
                print_error("not every virtual CPU could be pinned to a host CPU of its own");
            qemu->has_output = true;
            enum guest_status status = qemu->reader(qemu->context, bytes, (size_t)size);
            if (status == GUEST_FINISHED) {
                (void)stop_qemu(qemu, qemu->guest->simulator_settings.count);
                return GUEST_EXIT_REQUESTED;
            }
            if (status == GUEST_ACTIVE)
                qemu->idle_ms = 0;
            /* QEMU writes a byte at a time. Waking for each would disturb the guest, and double the cost of output. */
            usleep(1000);
        } else if (poll_fds[1].revents) {
            read_qemu_stderr(qemu);
        }
        const char *kvm_error = find_kvm_error(qemu);
        if (kvm_error)
            error_format_message(error, "/dev/kvm opens, but KVM cannot run a guest on this host (%s)", kvm_error);
        else if (qemu->idle_ms > (double)qemu->guest->idle_timeout_ms)
            error_format_message(error, "the guest hung: no record came for %.0f s (--patience allows longer)",
                                 (double)qemu->guest->idle_timeout_ms / 1e3);
        else
            continue;
        (void)stop_qemu(qemu, false);
        return GUEST_EXIT_FAILED;
    }
    return classify_qemu_exit(qemu, error);
}

static enum guest_exit_reason run_qemu(struct qemu_process *qemu, const struct string_vector *argv, struct error *error)
{
    int serial_pipe[2], stderr_pipe[2];
    if (pipe2(serial_pipe, O_CLOEXEC) != 0 || pipe2(stderr_pipe, O_CLOEXEC) != 0) {
        error_format_message(error, "cannot create a pipe: %s", strerror(errno));
        return GUEST_EXIT_FAILED;
    }
    qemu->pid = process_start((const char *const *)argv->items, serial_pipe[1], stderr_pipe[1], error);
    if (qemu->pid < 0 && errno == ENOENT)
        error_format_message(error, "%s is missing: install the package qemu-system-x86, or set PMUBOOT_QEMU to it",
                             argv->items[0]);
    close(serial_pipe[1]);
    close(stderr_pipe[1]);
    qemu->serial_fd = serial_pipe[0];
    qemu->stderr_fd = stderr_pipe[0];
    enum guest_exit_reason exit_reason = qemu->pid > 0 ? supervise_guest(qemu, error) : GUEST_EXIT_FAILED;
    close(serial_pipe[0]);
    close(stderr_pipe[0]);
    return exit_reason;
}

static void close_memory_file(const struct memory_file *file)
{
    (void)close(file->fd);
}

enum guest_exit_reason qemu_boot_guest(const struct qemu_guest_config *guest, guest_serial_reader *reader,
                                       void *context, struct error *error)
{
    [[gnu::cleanup(close_memory_file)]] struct memory_file rom = { .fd = -1 }, efi = { .fd = -1 };
    if (!firmware_open_rom(&rom, error) || !memory_file_open(&efi, guest->efi.bytes, guest->efi.size, error))
        return GUEST_EXIT_FAILED;
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0) {
        error_format_message(error, "cannot create a socket pair: %s", strerror(errno));
        return GUEST_EXIT_FAILED;
    }
    (void)fcntl(sockets[0], F_SETFD, FD_CLOEXEC);
    struct qemu_process qemu = { .guest = guest, .reader = reader, .context = context, .clock_socket = sockets[0] };
    [[gnu::cleanup(string_vector_free)]] struct string_vector argv = {};
    bool has_argv = qemu_build_command_line(&argv, guest, rom.path, efi.path, sockets[1], error);
    enum guest_exit_reason exit_reason = has_argv ? run_qemu(&qemu, &argv, error) : GUEST_EXIT_FAILED;
    cpu_clock_free(&qemu.clock);
    close(sockets[0]);
    close(sockets[1]);
    return exit_reason;
}
