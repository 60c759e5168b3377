#include "tools/pmuboot/os/files.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

const char *get_env_or_default(const char *name, const char *default_value)
{
    const char *value = getenv(name);
    return value && *value ? value : default_value;
}

char *resolve_path(const char *directory, const char *path)
{
    return path[0] == '/' || strcmp(directory, ".") == 0 ? xstrdup(path) : string_printf("%s/%s", directory, path);
}

static bool set_file_size_error(const char *path, size_t limit, struct error *error)
{
    bool in_mib = limit % MIB == 0;
    return error_set(error, "'%s' is too large: the limit is %zu %s", path, limit / (in_mib ? MIB : KIB),
                     in_mib ? "MiB" : "KiB");
}

static bool read_stream(FILE *stream, const char *path, size_t limit, struct file_contents *file, struct error *error)
{
    struct stat status = {};
    (void)fstat(fileno(stream), &status);
    if ((size_t)status.st_size > limit && S_ISREG(status.st_mode))
        return set_file_size_error(path, limit, error);
    /* A pipe's size is unknown in advance. Reading one byte more than `expected_size` detects the end of the file. */
    for (size_t expected_size = MAX((size_t)status.st_size, 4 * KIB);; expected_size *= 2) {
        size_t capacity = MIN(expected_size, limit) + 1;
        file->bytes = xrealloc(file->bytes, capacity);
        file->size += fread(file->bytes + file->size, 1, capacity - file->size, stream);
        if (ferror(stream))
            return error_set(error, "cannot read '%s': %s", path, strerror(errno));
        if (file->size > limit)
            return set_file_size_error(path, limit, error);
        if (feof(stream)) {
            file->bytes[file->size] = '\0'; // NOLINT(clang-analyzer-security.ArrayBound): the last read was short.
            return true;
        }
    }
}

bool file_read(const char *path, size_t limit, struct file_contents *file, struct error *error)
{
    *file = (struct file_contents){};
    bool is_stdin = strcmp(path, "-") == 0;
    FILE *stream = is_stdin ? stdin : fopen(path, "rbe");
    if (!stream)
        return error_set(error, "cannot read '%s': %s", path, strerror(errno));
    bool succeeded = read_stream(stream, path, limit, file, error);
    if (!is_stdin)
        (void)fclose(stream);
    if (!succeeded) {
        free(file->bytes);
        *file = (struct file_contents){};
    }
    return succeeded;
}

bool file_write(const char *path, const void *bytes, size_t size, struct error *error)
{
    FILE *stream = fopen(path, "wbe");
    bool written = stream && fwrite(bytes, 1, size, stream) == size;
    if (stream && fclose(stream) != 0)
        written = false;
    return written || error_set(error, "cannot write '%s': %s", path, strerror(errno));
}

bool is_same_file(const char *path, const char *other_path)
{
    struct stat status, other_status;
    return stat(path, &status) == 0 && stat(other_path, &other_status) == 0 && status.st_dev == other_status.st_dev &&
           status.st_ino == other_status.st_ino;
}

bool memory_file_open(struct memory_file *file, const void *bytes, size_t size, struct error *error)
{
    file->fd = memfd_create("pmuboot", 0);
    if (file->fd < 0)
        return error_set(error, "cannot create a memory file: %s", strerror(errno));
    (void)snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", file->fd);
    if (file_write(file->path, bytes, size, error))
        return true;
    close(file->fd);
    file->fd = -1;
    return false;
}

char *find_installed_file(const char *name, struct error *error)
{
    static const char *const subdirectories[] = { "", "../lib/pmuboot/" };
    char *program = realpath("/proc/self/exe", nullptr);
    if (!program) {
        error_format_message(error, "cannot find %s: /proc/self/exe: %s", name, strerror(errno));
        return nullptr;
    }
    const char *directory = dirname(program);
    char *resolved_path = nullptr;
    for (size_t i = 0; i < ARRAY_LENGTH(subdirectories) && !resolved_path; i++) {
        char *path = string_printf("%s/%s%s", directory, subdirectories[i], name);
        resolved_path = realpath(path, nullptr);
        free(path);
    }
    if (!resolved_path)
        error_format_message(error,
                             "%s is neither in %s nor in ../lib/pmuboot from there: run `make` or `make install`", name,
                             directory);
    free(program);
    return resolved_path;
}
