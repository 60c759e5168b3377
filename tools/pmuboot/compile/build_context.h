/* The state of one kernel build: a temporary directory, and allocations that are freed when the context closes. */
#pragma once

#include <stdio.h>

#include "lib/formats/kernel_file.h"
#include "tools/pmuboot/os/files.h"

struct build_context {
    const char *source_directory; /* The base of the user's relative paths. */
    const char *temp_directory;
    void **allocations;
    size_t allocation_count;
};

[[nodiscard]] bool build_context_open(struct build_context *context, const char *directory, struct error *error);
void build_context_close(struct build_context *context);

/* Frees `memory` when `context` closes. Exits with "out of memory" if it is nullptr. */
void *build_track_memory(struct build_context *context, void *memory);
#define build_printf(context, ...) build_track_memory(context, string_printf(__VA_ARGS__))
struct byte_span build_copy_bytes(struct build_context *context, const void *bytes, size_t size);
struct byte_span build_concatenate(struct build_context *context, struct byte_span first, struct byte_span second);

const char *build_make_temp_path(struct build_context *context, const char *name);
[[nodiscard]] bool build_read_file(struct build_context *context, const char *path, size_t limit,
                                   struct byte_span *contents, struct error *error);

/* An open_memstream buffer. Its contents are NUL-terminated. */
struct memory_stream {
    FILE *stream;
    char *bytes;
    size_t size;
};

void memory_stream_open(struct memory_stream *buffer);
struct byte_span memory_stream_close(struct memory_stream *buffer, struct build_context *context);

enum build_tool_status { BUILD_TOOL_SUCCEEDED, BUILD_TOOL_FAILED, BUILD_TOOL_NOT_RUN };

/* Runs a tool in source_directory and stores its output in *messages. Only BUILD_TOOL_NOT_RUN sets `error`. Set
 * `limit_resources` for an assembler: one input line can consume unbounded memory and CPU time. */
enum build_tool_status build_run_tool(struct build_context *context, const char *const *argv, bool limit_resources,
                                      const char **messages, struct error *error);

/* Sets FIELD_COMPILER to the first line that the command `argv` prints, if it succeeds. */
void build_set_compiler_version(struct build_context *context, const char *const *argv, struct kernel_build *build);

/* Fails if `size` exceeds CODE_SIZE_MAX. */
[[nodiscard]] bool validate_code_size(const char *source_name, uint64_t size, struct error *error);
