#include "tools/pmuboot/os/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "tools/pmuboot/os/files.h"
#include "tools/pmuboot/os/print_error.h"

FILE *spool_open(void)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/pmuboot-XXXXXX", get_env_or_default("TMPDIR", P_tmpdir));
    int fd = mkostemp(path, O_CLOEXEC);
    FILE *spool = fd < 0 ? nullptr : fdopen(fd, "w+");
    if (!spool)
        exit_with_error("cannot create %s: %s; set TMPDIR to another directory", path, strerror(errno));
    unlink(path);
    return spool;
}

void spool_rewind(FILE *spool)
{
    if (ferror(spool) || fseek(spool, 0, SEEK_SET) != 0)
        exit_with_error("cannot write a temporary file: %s; set TMPDIR to a directory with more free space",
                        strerror(errno));
}

void spool_drain(FILE *spool, FILE *output)
{
    char bytes[SPOOL_BUFFER_SIZE];
    size_t remaining = (size_t)ftell(spool);
    spool_rewind(spool);
    for (size_t size; remaining && (size = fread(bytes, 1, MIN(remaining, sizeof bytes), spool)); remaining -= size)
        (void)fwrite(bytes, 1, size, output);
    spool_rewind(spool);
}
