#include "tools/pmuboot/cli/log_file.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "lib/log/record_line.h"

OPTION(log_option, .name = "log", .commands = "*", .kind = OPTION_STRING, .value_syntax = "FILE", .linux_only = true,
       .help = "Also save the log, for `report` and `compare`");

static bool file_starts_with_record(const char *path)
{
    char line[RECORD_LINE_SIZE];
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    struct record record;
    struct record_id record_id;
    size_t length = fread(line, 1, sizeof line, file), consumed;
    (void)fclose(file);
    return record_decode_line(line, length, &record, &record_id, &consumed) == RECORD_LINE_VALID;
}

/* Acquires the lock if it is free; closing `fd` releases it. Character devices such as /dev/null can be shared. */
static bool is_locked_by_other_run(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && !S_ISCHR(status.st_mode) && flock(fd, LOCK_EX | LOCK_NB) != 0 &&
           errno == EWOULDBLOCK;
}

bool open_log_file(const struct invocation *options, FILE **log, struct error *error)
{
    const char *path = option_get_string(options, &log_option);
    struct stat status;
    *log = nullptr;
    if (!path)
        return true;
    if (stat(path, &status) == 0 &&
        (S_ISBLK(status.st_mode) || (S_ISREG(status.st_mode) && status.st_size && !file_starts_with_record(path))))
        return error_set(error, "--log will not overwrite '%s', which is not a pmuboot log", path);
    *log = fopen(path, "ae");
    if (!*log)
        return error_set(error, "cannot write '%s': %s", path, strerror(errno));
    if (!is_locked_by_other_run(fileno(*log)))
        return true;
    (void)fclose(*log);
    *log = nullptr;
    return error_set(error, "--log '%s' is in use by another run: wait for it, or name another file", path);
}

bool close_log_file(const struct invocation *options, FILE *log, struct error *error)
{
    if (!log)
        return true;
    bool failed = ferror(log);
    return (fclose(log) == 0 && !failed) || error_set(error, "could not write the whole log to '%s': is its disk full?",
                                                      option_get_string(options, &log_option));
}
