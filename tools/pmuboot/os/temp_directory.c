/* Temporary directories, under one root that is removed on exit. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/pmuboot/os/files.h"
#include "tools/pmuboot/os/process.h"

static char *volatile temp_root;
static pid_t owner_pid;

/* Uses rm, because this also runs in a signal handler, where a directory traversal must not allocate. */
static void remove_temp_root(void)
{
    if (!temp_root || getpid() != owner_pid)
        return;
    char *const argv[] = { "rm", "-rf", "--", temp_root, nullptr };
    pid_t child = _Fork();
    if (child == 0) {
        execv("/bin/rm", argv);
        _exit(EXIT_FAILURE);
    }
    (void)waitpid(child, nullptr, 0);
}

static bool create_temp_root(struct error *error)
{
    const char *parent = get_env_or_default("TMPDIR", P_tmpdir);
    char *path = string_printf("%s/pmuboot.XXXXXX", parent);
    owner_pid = getpid();
    process_set_exit_handler(remove_temp_root);
    /* The path is absolute, because tools run in other working directories. */
    temp_root = mkdtemp(path) ? realpath(path, nullptr) : nullptr;
    if (!temp_root)
        error_format_message(error, "cannot create a temporary directory in '%s': %s", parent, strerror(errno));
    free(path);
    return temp_root != nullptr;
}

const char *create_temp_directory(struct error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct string_vector paths;
    char *path = nullptr;
    pthread_mutex_lock(&lock);
    if (temp_root || create_temp_root(error)) {
        string_vector_append(&paths, "%s/%zu", temp_root, paths.count);
        path = paths.items[paths.count - 1];
    }
    pthread_mutex_unlock(&lock);
    if (path && mkdir(path, S_IRWXU) != 0) {
        error_format_message(error, "cannot create '%s': %s", path, strerror(errno));
        return nullptr;
    }
    return path;
}
