/* The file format of a compiled kernel, described in docs/own-code.md. Every later release must read it: fields may
 * be added but not changed. */
#pragma once

#include "lib/text/error.h"

#define CODE_SIZE_MAX         (16 * MIB)
#define UNROLLED_SIZE_MAX     (256 * MIB)
#define KERNEL_FILE_SIZE_MAX  (64 * MIB)
#define PROGRAM_SIZE_MAX      GIB /* In memory, with its zeroed data. */
#define PROGRAM_CODE_RESERVED 16  /* The last bytes of the code are for the engine. */
#define PROGRAM_PAGE_SIZE     (4 * KIB)

/* In a program, the start of assembly whose origin is not 0. */
#define PROGRAM_ORIGIN_SYMBOL "pmuboot_code"

struct kernel_symbol {
    const char *name;
    uint64_t offset, size;
};

struct byte_span {
    const uint8_t *bytes; /* nullptr if absent, which is not the same as empty. */
    size_t size;
};

enum kernel_field {
    FIELD_NAME, /* Strings include their NUL terminator. */
    FIELD_REGION,
    FIELD_COMPILER, /* Its name and version. */
    FIELD_COMPILER_FLAGS,
    FIELD_ARGUMENTS, /* Concatenated strings. */
    FIELD_BODY,      /* These five are code that falls through at its end. */
    FIELD_SETUP,
    FIELD_SETUP_ONCE,
    FIELD_LATE_SETUP,  /* Inside the window, before the copies of the body... */
    FIELD_FINISH,      /* ...and after them. */
    FIELD_SYMBOLS,     /* Each is a struct stored_symbol and a string. */
    FIELD_LAYOUT,      /* A struct program_layout. A build has either this and the next two, or a body. */
    FIELD_IMAGE,       /* The start of the program's memory; the rest is zero. */
    FIELD_RELOCATIONS, /* 32-bit offsets of 64-bit words, to which the program's address is added. */
    FIELD_ORIGIN,      /* A byte: the offset from a 64-byte boundary that the measured assembly was assembled for. */
    FIELD_SNAPSHOT,    /* A byte, if the program restores itself from a snapshot: 1 if it has one-time setup code. */
    KERNEL_FIELD_COUNT,
};

struct stored_symbol {
    uint32_t offset, size;
};

enum program_kind {
    PROGRAM_ASSEMBLY, /* With FIELD_SNAPSHOT, its entries are called with RSP 128 lower, past the red zone. */
    PROGRAM_KERNEL,   /* C, declared with pmuboot.h. */
    PROGRAM_MAIN,     /* C; each sample is one run of main. */
    PROGRAM_LIBPFC,   /* C; runs once, and reads the counters itself. */
};

enum program_entry { ENTRY_BODY, ENTRY_BASELINE, ENTRY_SETUP, ENTRY_SETUP_ONCE, PROGRAM_ENTRY_COUNT };

/* Code comes first, then constants, then writable data, each on pages of its own. */
struct program_layout {
    uint32_t kind;
    uint32_t code_size, data_offset, size;
    uint32_t entries[PROGRAM_ENTRY_COUNT];
    uint32_t mailbox_pointer; /* The offset of the word that gets the address of the mailbox; 0 for none. */
    uint32_t uses_heap;
    uint32_t sites_offset, sites_size; /* libpfc: its array of struct counter_site. */
};

/* One measurement target. A file has a build for the whole kernel, then one for each named region. */
struct kernel_build {
    struct byte_span fields[KERNEL_FIELD_COUNT];
};

/* A reader. The builds that it returns point into the file's bytes. */

struct kernel_file {
    const uint8_t *next, *end;
};

/* False for raw machine code. */
bool is_kernel_file(const void *bytes, size_t size);

/* Validates the whole file, including every offset and string of its builds. */
[[nodiscard]] bool open_kernel_file(struct kernel_file *file, const void *bytes, size_t size, struct error *error);
bool kernel_file_read_build(struct kernel_file *file, struct kernel_build *build);

struct program_layout kernel_build_get_layout(const struct kernel_build *build);
unsigned kernel_build_get_origin(const struct kernel_build *build); /* 0 without FIELD_ORIGIN. */

/* A new array, or nullptr if out of memory. */
struct kernel_symbol *kernel_build_read_symbols(const struct kernel_build *build, size_t *count);

/* *bytes is from malloc. */
[[nodiscard]] bool serialize_kernel_file(const struct kernel_build *builds, size_t count, uint8_t **bytes, size_t *size,
                                         struct error *error);
