#include "tools/pmuboot/compile/build_context.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tools/pmuboot/os/files.h"
#include "tools/pmuboot/os/process.h"

#define TOOL_MEMORY_LIMIT (240 * MIB)
enum { TOOL_CPU_LIMIT_SECONDS = 60, EXIT_COMMAND_NOT_FOUND = 127 };

void *build_track_memory(struct build_context *context, void *memory)
{
    context->allocations = grow_array(context->allocations, context->allocation_count, sizeof memory);
    context->allocations[context->allocation_count++] = check_allocation(memory);
    return memory;
}

bool build_context_open(struct build_context *context, const char *directory, struct error *error)
{

    *context = (struct build_context){ .source_directory = directory, .temp_directory = create_temp_directory(error) };
    return context->temp_directory != nullptr;
}

void build_context_close(struct build_context *context)
{
    while (context->allocation_count)
        free(context->allocations[--context->allocation_count]);
    free(context->allocations);
}

struct byte_span build_copy_bytes(struct build_context *context, const void *bytes, size_t size)
{
    return (struct byte_span){ memcpy(build_track_memory(context, malloc(size)), bytes, size), size };
}

struct byte_span build_concatenate(struct build_context *context, struct byte_span first, struct byte_span second)
{
    uint8_t *bytes = build_track_memory(context, malloc(first.size + second.size + 1));
    if (first.size)
        memcpy(bytes, first.bytes, first.size);
    if (second.size)
        memcpy(bytes + first.size, second.bytes, second.size);
    return (struct byte_span){ bytes, first.size + second.size };
}

const char *build_make_temp_path(struct build_context *context, const char *name)
{
    return build_printf(context, "%s/%s", context->temp_directory, name);
}

bool build_read_file(struct build_context *context, const char *path, size_t limit, struct byte_span *contents,
                     struct error *error)
{
    path = build_track_memory(context, resolve_path(context->source_directory, path));
    struct file_contents file;
    if (!file_read(path, limit, &file, error))
        return false;
    *contents = (struct byte_span){ build_track_memory(context, file.bytes), file.size };
    return true;
}

void memory_stream_open(struct memory_stream *buffer)
{
    buffer->stream = check_allocation(open_memstream(&buffer->bytes, &buffer->size));
}

struct byte_span memory_stream_close(struct memory_stream *buffer, struct build_context *context)
{
    bool succeeded = !ferror(buffer->stream);
    succeeded &= fclose(buffer->stream) == 0;
    return (struct byte_span){ build_track_memory(context, succeeded ? buffer->bytes : nullptr), buffer->size };
}

/* prlimit fails harmlessly if the inherited hard limit is already lower. */
static void set_resource_limits(pid_t pid)
{
    (void)prlimit(pid, RLIMIT_AS, &(struct rlimit){ TOOL_MEMORY_LIMIT, TOOL_MEMORY_LIMIT }, nullptr);
    (void)prlimit(pid, RLIMIT_FSIZE, &(struct rlimit){ KERNEL_FILE_SIZE_MAX, KERNEL_FILE_SIZE_MAX }, nullptr);
    (void)prlimit(pid, RLIMIT_CPU, &(struct rlimit){ TOOL_CPU_LIMIT_SECONDS, TOOL_CPU_LIMIT_SECONDS }, nullptr);
}

enum build_tool_status build_run_tool(struct build_context *context, const char *const *argv, bool limit_resources,
                                      const char **messages, struct error *error)
{
    struct memory_file output;
    if (!memory_file_open(&output, "", 0, error))
        return BUILD_TOOL_NOT_RUN;
    (void)fcntl(output.fd, F_SETFD, FD_CLOEXEC);
    struct string_vector command = {};
    if (strcmp(context->source_directory, ".") != 0)
        string_vector_append_all(&command, (const char *[]){ "env", "-C", context->source_directory, nullptr });
    string_vector_append_all(&command, argv);
    pid_t pid = process_start((const char *const *)command.items, output.fd, output.fd, error);
    string_vector_free(&command);
    if (pid > 0 && limit_resources)
        set_resource_limits(pid);
    int status = pid > 0 ? process_wait(pid) : -1;
    struct byte_span contents;
    bool has_run = pid > 0 && build_read_file(context, output.path, KERNEL_FILE_SIZE_MAX, &contents, error);
    close(output.fd);
    if (!has_run)
        return BUILD_TOOL_NOT_RUN;
    *messages = (const char *)contents.bytes;
    if (status == EXIT_COMMAND_NOT_FOUND)
        error_format_message(error, "cannot run %s: is it installed?", argv[0]);
    else if (limit_resources &&
             (status == EXIT_SIGNAL_BASE + SIGXFSZ || (status && strstr(*messages, "out of memory"))))
        error_format_message(error, "%s exceeded its memory or file size limit: the limit on code is 16 MiB", argv[0]);
    else if (limit_resources && status == EXIT_SIGNAL_BASE + SIGKILL)
        error_format_message(error, "%s was killed: its CPU time limit is %d s, and the limit on code is 16 MiB",
                             argv[0], TOOL_CPU_LIMIT_SECONDS);
    else
        return status ? BUILD_TOOL_FAILED : BUILD_TOOL_SUCCEEDED;
    return BUILD_TOOL_NOT_RUN;
}

void build_set_compiler_version(struct build_context *context, const char *const *argv, struct kernel_build *build)
{
    const char *output;
    if (build_run_tool(context, argv, false, &output, &(struct error){}) != BUILD_TOOL_SUCCEEDED || !*output)
        return;
    const char *line = build_printf(context, "%.*s", (int)MIN(strcspn(output, "\r\n"), RECORD_STRING_MAX), output);
    build->fields[FIELD_COMPILER] = (struct byte_span){ (const uint8_t *)line, strlen(line) + 1 };
}

bool validate_code_size(const char *source_name, uint64_t size, struct error *error)
{
    return size <= CODE_SIZE_MAX || error_set(error, "%s: the code is past the limit of 16 MiB", source_name);
}
