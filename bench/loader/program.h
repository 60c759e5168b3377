/* A program of a kernel file, loaded into memory. */
#pragma once

#include "bench/engine/kernel.h"
#include "bench/session/log.h"
#include "lib/formats/kernel_file.h"
#include "lib/formats/mailbox.h"

struct loaded_program {
    struct program_layout layout;
    struct memory_region memory;

    struct memory_region stack, heap, initial_data, snapshot, mailbox_memory;
    struct mailbox *mailbox; /* nullptr for assembly without FIELD_SNAPSHOT. */
    size_t logged_byte_count, logged_line_count;
};

/* `heap_size` and `page_size` may be 0. Call program_unload after a failure too. */
[[nodiscard]] bool program_load(struct loaded_program *program, const struct kernel_build *build, uint64_t heap_size,
                                uint64_t page_size, struct error *error);
void program_unload(struct loaded_program *program);

static inline uint64_t program_get_entry_address(const struct loaded_program *program, enum program_entry entry)
{
    return program->memory.address + program->layout.entries[entry];
}

/* Logs the lines that a C program has printed since the last call. */
void program_log_output(struct loaded_program *program, struct log *log, const char *kernel);

/* Logs the remaining output, and the errors that the mailbox reports. */
void program_log_exit(struct loaded_program *program, struct log *log, const char *kernel);
