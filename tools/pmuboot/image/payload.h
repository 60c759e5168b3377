/* A plan and the files that its commands read: all that the image needs for one boot. */
#pragma once

#include "lib/text/error.h"
#include "tools/pmuboot/os/memory.h"

#define PAYLOAD_SIZE_MAX (256 * MIB) /* Of all files together. */

struct payload_file {
    char *name; /* A FAT-safe name in the root directory; unique, ignoring case. */
    uint8_t *bytes;
    size_t size;
};

/* A zero-initialized payload is empty. */
struct payload {
    char *plan; /* NUL-terminated. nullptr selects the image's default plan. */
    size_t plan_size, plan_capacity;
    struct payload_file *files;
    size_t file_count;
    size_t total_file_size;
};

/* Appends `line` to the plan verbatim. */
void payload_add_line(struct payload *payload, const char *line, size_t length);

/* Appends `argv` to the plan as one line, quoting arguments as necessary. */
[[nodiscard]] bool payload_add_argv(struct payload *payload, const struct string_vector *argv, struct error *error);

/* Copies the file and returns its name in the payload, or nullptr on failure. The name is the base name of `path`, made
 * FAT-safe and unique without changing the extension. The payload owns it. */
const char *payload_add_file(struct payload *payload, const char *path, const void *bytes, size_t size,
                             struct error *error);

/* Returns a non-owning view of the files of `files` and the plan of `plan`. */
struct payload payload_replace_plan(const struct payload *files, const struct payload *plan);

/* Writes the plan and the files into a directory that exists. */
[[nodiscard]] bool payload_write_files(const struct payload *payload, const char *directory, struct error *error);

void payload_free(struct payload *payload);
