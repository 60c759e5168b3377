#include "tools/pmuboot/backends/host/io.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "bench/platform/platform.h"
#include "lib/log/record_line.h"
#include "tools/pmuboot/os/files.h"

static struct host_record_sink record_sink;

void host_set_record_sink(struct host_record_sink sink)
{
    record_sink = sink;
}

void platform_write_record(const struct record *record, const char *line, size_t length)
{
    char buffer[RECORD_LINE_SIZE + 1];
    memcpy(buffer, line, length);
    buffer[length++] = '\n';
    if (record_sink.emit)
        record_sink.emit(record_sink.context, record, buffer, length);
    else
        (void)fwrite(buffer, 1, length, stdout);
}

void platform_print_string(const char *string)
{
    (void)fputs(string, stdout);
}

void platform_add_machine_fields(struct record *machine)
{
    struct utsname system;
    if (uname(&system) == 0)
        record_add_formatted(machine, "os", "%s %s", system.sysname, system.release);
}

/* Ctrl-C terminates the process, which has no machine state to restore. */
bool platform_is_cancelled(void)
{
    return false;
}

bool platform_read_file(const char *name, size_t limit, struct file_contents *file, struct error *error)
{
    return file_read(name, limit, file, error);
}
