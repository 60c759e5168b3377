/* Child processes. All of them are killed when this process terminates. */
#pragma once

#include <sys/types.h>

#include "lib/text/error.h"

enum { EXIT_SIGNAL_BASE = 128 };

/* Starts argv[0], searched on PATH, with /dev/null as standard input. A descriptor of -1 inherits the parent's. Returns
 * -1 on failure, with errno set. */
pid_t process_start(const char *const *argv, int stdout_fd, int stderr_fd, struct error *error);

/* Like fork, but the child is killed when this process exits. */
pid_t process_fork(void);

/* Waits for the child and returns its waitpid status. */
int process_reap(pid_t pid);

/* Waits for the child and returns its exit status, or EXIT_SIGNAL_BASE plus the terminating signal. */
int process_wait(pid_t pid);

/* Calls `handler`, which must be async-signal-safe, on termination, after the children have been killed. */
void process_set_exit_handler(void (*handler)(void));

/* From now on the first SIGINT, SIGTERM or SIGHUP terminates only the children and disables process_fork, so that the
 * results so far can be written. Another signal, a second or more later, terminates this program. */
void process_defer_interrupt(void);

/* Enables process_fork again. Returns the name of the deferred signal, or nullptr. */
const char *process_get_deferred_interrupt(void);

/* Stops deferring, and terminates this program by the deferred signal if there is one. Flush the output first. */
void process_raise_interrupt(void);

/* For a caller that has consumed one of those signals itself: ignores them for a second. */
void process_ignore_repeated_interrupt(void);
