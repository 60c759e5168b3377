#include "tools/pmuboot/image/payload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/cli/plan.h"
#include "lib/text/string_utils.h"
#include "lib/text/tokenizer.h"
#include "tools/pmuboot/os/files.h"

void payload_add_line(struct payload *payload, const char *line, size_t length)
{
    size_t required_size = payload->plan_size + length + sizeof "\n";
    if (required_size > payload->plan_capacity) {
        payload->plan_capacity = 2 * required_size;
        payload->plan = xrealloc(payload->plan, payload->plan_capacity);
    }
    memcpy(mempcpy(payload->plan + payload->plan_size, line, length), "\n", sizeof "\n");
    payload->plan_size += length + 1;
}

bool payload_add_argv(struct payload *payload, const struct string_vector *argv, struct error *error)
{
    char line[PLAN_LINE_MAX + 1];
    size_t length = 0;
    for (size_t i = 0; i < argv->count; i++) {
        const char *argument = argv->items[i];
        size_t first_line_length = strcspn(argument, "\r\n");
        if (argument[first_line_length])
            return error_set(error, "a command must be one line, but the argument '%.*s' contains a line break",
                             (int)MIN(first_line_length, 60), argument);
        char *token = check_allocation(quote_token(argument));
        length += (size_t)snprintf(line + length, sizeof line - length, i ? " %s" : "%s", token);
        free(token);
        if (length > PLAN_LINE_MAX)
            return error_set(error, "the command is too long: the limit is 64 KiB");
    }
    payload_add_line(payload, line, length);
    return true;
}

static const struct payload_file *find_payload_file(const struct payload *payload, const char *name)
{
    for (size_t i = 0; i < payload->file_count; i++)
        if (string_equals_nocase(payload->files[i].name, name))
            return &payload->files[i];
    return nullptr;
}

/* Returns the base name of `path`, with '_' for each character that FAT, mtools or firmware would alter. */
static char *make_fat_file_name(const char *path)
{
    enum { NAME_LENGTH_MAX = 100 };
    const char *base_name = basename(path);
    base_name += strlen(base_name) - MIN(strlen(base_name), NAME_LENGTH_MAX);
    char *name = xstrdup(*base_name ? base_name : "file");
    for (char *character = name; *character; character++) {
        bool at_edge = character == name || !character[1];
        if (*character < ' ' || *character > '~' || strchr("\"*:<>?\\|[]", *character) ||
            (at_edge && strchr(" .-", *character)))
            *character = '_';
    }
    return name;
}

const char *payload_add_file(struct payload *payload, const char *path, const void *bytes, size_t size,
                             struct error *error)
{
    char *base_name = make_fat_file_name(path), *name = xstrdup(base_name);
    const char *extension = strrchr(base_name, '.') ? strrchr(base_name, '.') : strchr(base_name, '\0');
    const struct payload_file *file;
    for (unsigned suffix = 2;; suffix++) {
        file = find_payload_file(payload, name);
        if (file ? file->size == size && memcmp(file->bytes, bytes, size) == 0
                 : string_find_token("EFI " PLAN_FILE_NAME, name) < 0)
            break;
        free(name);
        name = string_printf("%.*s-%u%s", (int)(extension - base_name), base_name, suffix, extension);
    }
    free(base_name);
    if (file || size > PAYLOAD_SIZE_MAX - payload->total_file_size) {
        free(name);
        if (!file)
            error_format_message(error, "with '%s' the plan's files are too large: the limit is 256 MiB in all", path);
        return file ? file->name : nullptr;
    }
    payload->files = grow_array(payload->files, payload->file_count, sizeof *payload->files);
    payload->files[payload->file_count++] =
        (struct payload_file){ .name = name, .bytes = memcpy(xrealloc(nullptr, size), bytes, size), .size = size };
    payload->total_file_size += size;
    return name;
}

struct payload payload_replace_plan(const struct payload *files, const struct payload *plan)
{
    struct payload combined = *files;
    combined.plan = plan->plan;
    combined.plan_size =
        plan->plan_size - (plan->plan_size == PLAN_SIZE_MAX + 1); /* Drops a final newline past the limit. */
    return combined;
}

static bool write_directory_file(const char *directory, const char *name, const void *bytes, size_t size,
                                 struct error *error)
{
    char *path = string_printf("%s/%s", directory, name);
    bool written = file_write(path, bytes, size, error);
    free(path);
    return written;
}

bool payload_write_files(const struct payload *payload, const char *directory, struct error *error)
{
    for (const struct payload_file *file = payload->files; file != payload->files + payload->file_count; file++)
        if (!write_directory_file(directory, file->name, file->bytes, file->size, error))
            return false;
    return !payload->plan || write_directory_file(directory, PLAN_FILE_NAME, payload->plan, payload->plan_size, error);
}

void payload_free(struct payload *payload)
{
    for (size_t i = 0; i < payload->file_count; i++) {
        free(payload->files[i].name);
        free(payload->files[i].bytes);
    }
    free(payload->files);
    free(payload->plan);
    *payload = (struct payload){};
}
