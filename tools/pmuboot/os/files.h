/* Whole-file I/O, temporary files, and path lookup. */
#pragma once

#include "bench/platform/platform.h"
#include "tools/pmuboot/os/memory.h"

#define SYSFS_FILE_SIZE (4 * KIB) /* The size that sysfs reports for every attribute, whatever its contents. */

/* Returns `default_value` if the environment variable is unset or empty. */
const char *get_env_or_default(const char *name, const char *default_value);

/* Returns an allocated copy of `path`, prefixed with `directory` if it is relative. */
char *resolve_path(const char *directory, const char *path);

/* Reads a file, a pipe, or standard input ("-"), and appends a NUL. Fails if it exceeds `limit` bytes. */
[[nodiscard]] bool file_read(const char *path, size_t limit, struct file_contents *file, struct error *error);
[[nodiscard]] bool file_write(const char *path, const void *bytes, size_t size, struct error *error);

/* Whether both paths exist and refer to the same inode. */
bool is_same_file(const char *path, const char *other_path);

/* A memfd, which needs no cleanup on exit. Child processes open it by `path`. */
struct memory_file {
    int fd;
    char path[32];
};

[[nodiscard]] bool memory_file_open(struct memory_file *file, const void *bytes, size_t size, struct error *error);

/* Creates an empty directory under TMPDIR, or returns nullptr. It is removed on exit and on a termination signal. */
const char *create_temp_directory(struct error *error);

/* Finds a file such as "pmuboot.efi" in the executable's directory (build tree) or in ../lib/pmuboot (install tree).
 * Returns an allocated path, or nullptr. */
char *find_installed_file(const char *name, struct error *error);
