/* Shared memory between a C program (tools/sdk) and its loader (bench/loader). Stored kernel files depend on this
 * layout, so new fields may only replace part of `reserved`. The loader validates everything that it reads. */
#pragma once

#include "lib/math/base.h"

#define MAILBOX_OUTPUT_SIZE MIB
enum { PFC_SLOTS = 16, MAILBOX_TEXT_SIZE = 256, MAILBOX_ARGUMENTS_SIZE = 4096 };

/* A libpfc program makes a request by returning to the loader, which enters it again with the answer. */
enum mailbox_request {
    REQUEST_NONE, /* The program has exited. */
    REQUEST_OPEN,
    REQUEST_PIN,       /* To core `number`. */
    REQUEST_CONFIGURE, /* As `configs` says. */
    REQUEST_PARSE,     /* `text`, into `number`. */
    REQUEST_LIST_EVENTS,
    REQUEST_READ_MSR, /* At `number`, into `number`. */
};

struct mailbox {
    /* From the loader. Addresses are the program's. */
    uint64_t stack_top; /* First: the runtime's assembly reads it. */
    uint64_t heap, heap_size;
    uint64_t data, data_size;                 /* The writable data. */
    uint64_t initial_data, initial_data_size; /* A main without FIELD_SNAPSHOT restores that from here, then zeros. */
    uint64_t arguments_size;
    char arguments[MAILBOX_ARGUMENTS_SIZE]; /* Concatenated strings. */

    /* From the program. */
    int32_t status;                  /* The last nonzero status of main or exit. */
    uint32_t aborted;                /* If set, all of the output is reported. */
    uint64_t failed_allocation_size; /* Of the last allocation that failed. */
    uint64_t output_size;            /* Includes bytes that did not fit. */
    uint64_t first_output_size;      /* If `has_run`, output past this offset is from later samples. */
    uint32_t has_run;

    uint32_t request;
    uint32_t request_succeeded;
    uint32_t counter_setup_failed; /* The last counter configuration failed. */
    uint64_t number;
    uint64_t configs[PFC_SLOTS];
    char text[MAILBOX_TEXT_SIZE];

    uint64_t snapshot, snapshot_size; /* From the loader: zeroed memory for a struct snapshot, or 0. */
    uint64_t snapshot_overflowed;     /* From the program, before it traps. */

    uint64_t reserved[61];
    char output[MAILBOX_OUTPUT_SIZE];
};

/* The state that each execution starts from. The pages of the data, then of the heap, have an entry each; the copies
 * follow the entries, from a page boundary. */
enum { SNAPSHOT_PAGE_SIZE = 4096 };

struct snapshot_page {
    const uint64_t *copy; /* nullptr for a page of zeros. */
    uint64_t dirty_lines; /* A bit for each cache line that an execution has changed. */
    struct snapshot_page *next_dirty;
};

/* A word that every execution advances, such as a cursor or a seed. */
enum { CARRIED_WORDS_MAX = 8 };

struct carried_word {
    uint64_t *address;
    uint64_t value;
};

struct program_snapshot {
    uint64_t execution_counts[2]; /* Of the baseline, and of the kernel. */
    bool is_saved, always_scans;
    size_t dirty_page_count, carried_count;
    struct carried_word carried[CARRIED_WORDS_MAX];
    struct snapshot_page *first_dirty;
    struct snapshot_page pages[];
};

static inline size_t snapshot_get_header_size(const struct mailbox *mailbox)
{
    size_t page_count = (mailbox->data_size + mailbox->heap_size) / SNAPSHOT_PAGE_SIZE;
    return align_up(sizeof(struct program_snapshot) + page_count * sizeof(struct snapshot_page), SNAPSHOT_PAGE_SIZE);
}

/* A code location in a libpfc program that reads one slot into EDX:EAX. The loader patches in the instructions. */
enum { COUNTER_SITE_SIZE = 7 };

struct counter_site {
    int32_t relative_offset; /* From this entry to the location. */
    uint32_t slot;
};
