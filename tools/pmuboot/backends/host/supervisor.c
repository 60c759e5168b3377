/* Measured code can make system calls, so it can terminate or corrupt its process. Commands therefore run in a child.
 * If the child dies, the parent logs an error and starts a new child at the next plan line. */
#include "tools/pmuboot/backends/host/supervisor.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/cli/plan.h"
#include "lib/text/string_utils.h"
#include "tools/pmuboot/backends/host/io.h"
#include "tools/pmuboot/os/memory.h"
#include "tools/pmuboot/os/print_error.h"
#include "tools/pmuboot/os/process.h"

/* In memory that both processes share. */
struct host_shared_state {
    struct session session;
    char current_kernel[RECORD_STRING_MAX + 1]; /* The kernel being measured, or empty. */
    bool finished;
};

struct host_supervisor {
    void (*sink)(void *context, const char *bytes, size_t size);
    void *context;
    const char *directory;
    char *plan; /* A copy in which executed lines are replaced by spaces. */
    size_t plan_size;
    struct session session;
    struct host_shared_state *shared;
    int pipe[2];
};

static void emit_to_sink(void *context, const struct record *, const char *line, size_t size)
{
    const struct host_supervisor *supervisor = context;
    supervisor->sink(supervisor->context, line, size);
}

static void emit_to_parent(void *context, const struct record *record, const char *line, size_t size)
{
    const struct host_supervisor *supervisor = context;
    const char *kernel = strcmp(record->type, "start") == 0 ? record_get_value(record, "kernel") : nullptr;
    (void)snprintf(supervisor->shared->current_kernel, sizeof supervisor->shared->current_kernel, "%s",
                   kernel ? kernel : "");
    if (TEMP_FAILURE_RETRY(write(supervisor->pipe[1], line, size)) != (ssize_t)size)
        _exit(STATUS_INCOMPLETE);
}

[[noreturn]] static void run_child_plan(struct host_supervisor *supervisor)
{
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
    (void)signal(SIGINT, SIG_DFL);
    (void)signal(SIGTERM, SIG_DFL);
    (void)close(supervisor->pipe[0]);
    (void)dup2(STDERR_FILENO, STDOUT_FILENO); /* Keeps the measured code's output out of the log. */
    host_set_record_sink((struct host_record_sink){ emit_to_parent, supervisor });
    if (supervisor->directory && chdir(supervisor->directory) != 0)
        _exit(STATUS_INCOMPLETE);
    plan_run(&supervisor->shared->session, supervisor->plan, supervisor->plan_size);
    supervisor->shared->finished = true;
    (void)fflush(stdout);
    _exit(0);
}

/* `*status` is as waitpid gives it. */
static bool spawn_and_wait_child(struct host_supervisor *supervisor, int *status, struct error *error)
{
    *supervisor->shared = (struct host_shared_state){ .session = supervisor->session };
    (void)fflush(nullptr);
    if (pipe(supervisor->pipe) != 0)
        return error_set(error, "cannot create a pipe: %s", strerror(errno));
    pid_t child = process_fork();
    if (child == 0)
        run_child_plan(supervisor);
    if (child < 0)
        error_format_message(error, "cannot start a process: %s", strerror(errno));
    (void)close(supervisor->pipe[1]);

    char bytes[16 * KIB];
    ssize_t size;
    while ((size = TEMP_FAILURE_RETRY(read(supervisor->pipe[0], bytes, sizeof bytes))) > 0)
        supervisor->sink(supervisor->context, bytes, (size_t)size);
    (void)close(supervisor->pipe[0]);
    if (child > 0)
        *status = process_reap(child);
    supervisor->session.log = supervisor->shared->session.log;
    return child > 0;
}

static void erase_executed_lines(struct host_supervisor *supervisor, unsigned last_line_number)
{
    struct line_reader line = create_line_reader(supervisor->plan, supervisor->plan_size);
    while (line_reader_read_line(&line) && line.line_number <= last_line_number)
        memset(supervisor->plan + (line.text - supervisor->plan), ' ', line.length);
}

static bool supervise_plan(struct host_supervisor *supervisor, struct error *error)
{
    struct log *log = &supervisor->session.log;
    for (;;) {
        int status = 0;
        if (!spawn_and_wait_child(supervisor, &status, error))
            return false;
        if (supervisor->shared->finished)
            return true;
        bool interrupted = WIFSIGNALED(status) && (WTERMSIG(status) == SIGINT || WTERMSIG(status) == SIGTERM);
        if (interrupted || !log->plan_line)
            return error_set(error, "the measuring process was stopped");
        const char *kernel = supervisor->shared->current_kernel[0] ? supervisor->shared->current_kernel : nullptr;
        if (WIFSIGNALED(status))
            log_error(log, kernel, "the measuring process died of signal %d (%s)", WTERMSIG(status),
                      strsignal(WTERMSIG(status)));
        else
            log_error(log, kernel, "the measuring process exited with status %d", WEXITSTATUS(status));
        erase_executed_lines(supervisor, log->plan_line);
        log->plan_line = 0;
    }
}

int host_run_plan(const char *plan, size_t size, const char *directory,
                  void (*sink)(void *context, const char *bytes, size_t size), void *context)
{
    struct host_supervisor supervisor = {
        .sink = sink,
        .context = context,
        .directory = directory,
        .plan = memcpy(xzalloc(size + 1), plan, size),
        .plan_size = size,
        .shared =
            mmap(nullptr, sizeof(struct host_shared_state), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0),
    };
    struct error error = { "out of memory" };
    host_set_record_sink((struct host_record_sink){ emit_to_sink, &supervisor });
    bool success = supervisor.shared != MAP_FAILED && session_open(&supervisor.session, &error);
    if (success) {
        success = supervise_plan(&supervisor, &error);
        session_close(&supervisor.session);
    }
    host_set_record_sink((struct host_record_sink){});
    (void)munmap(supervisor.shared, sizeof(struct host_shared_state));
    free(supervisor.plan);
    if (!success)
        print_error("%s", error.message);
    return success ? 0 : STATUS_INCOMPLETE;
}
