/* A piece of code to measure, built in or the user's. */
#pragma once

#include "bench/platform/platform.h"
#include "lib/formats/kernel_file.h"

/* Position-independent machine code that falls through at its end. */
struct machine_code {
    const uint8_t *bytes;
    size_t size;
};

struct call_target {
    uint64_t address;
    bool skips_red_zone; /* It is called with RSP 128 lower, and restores that. */
};

enum kernel_flag {
    KERNEL_STATEFUL = 1,     /* Executed once per sample, after its setup; never unrolled or looped. */
    KERNEL_COUNTS_KNOWN = 2, /* `instructions` and `branches` are exact. */
    KERNEL_FROM_USER = 4,    /* It may hang, fault or clobber anything. */
    KERNEL_MAY_TRAP = 8,     /* Into another ring or a hypervisor, which CPUs count differently. */
};

enum { KERNEL_REGIONS_MAX = 3 };

/* Before the setup code, R14, RDI, RSI, RBP and RSP each point to the middle of a separate 1 MiB area, and the
 * other general registers are 0. With `memory`, R14 points to the start of that buffer instead. */
struct kernel {
    const char *name;
    const char *region;             /* The name of the region that the markers select, or nullptr. */
    struct machine_code body;       /* One execution. */
    struct machine_code setup;      /* Untimed, before each sample. Its registers and flags reach the body. */
    struct machine_code setup_once; /* Untimed, before the first sample. Only its writes to memory persist. */
    struct machine_code late_setup; /* In every window, before the copies of the body... */
    struct machine_code teardown;   /* ...and after them. Like the harness, these two are subtracted. */
    struct machine_code baseline;   /* Replaces the body in the short window of a stateful kernel. */
    uint64_t flags;
    uint64_t instructions, branches; /* Of one execution. */
    uint64_t operations;             /* Independent copies of the instruction under test in one execution, or 0. */
    uint64_t buffer_size;            /* Bytes, or 0. */
    uint64_t page_size;              /* Of that buffer; 0 leaves the choice to the engine. */

    /* Optional: a loaded program, which the pieces of code above call. */
    const struct memory_region *program;
    struct call_target baseline_target; /* The empty function that `baseline` calls. */
    size_t program_code_size;
    const struct memory_region *regions[KERNEL_REGIONS_MAX]; /* All of its memory, for a cold run to flush. */

    const struct kernel_symbol *symbols; /* In the program, or else in the body. */
    size_t symbol_count;
};

[[nodiscard]] static inline bool check_unrolled_size(uint64_t size, uint64_t unroll, struct error *error)
{
    return size * unroll <= UNROLLED_SIZE_MAX ||
           error_set(error, "%llu bytes of code, unrolled %llu times, exceed the limit of 256 MiB",
                     (unsigned long long)size, (unsigned long long)unroll);
}

/* Returns the code that symbols, ranges and markers refer to. */
static inline struct machine_code kernel_get_code(const struct kernel *kernel)
{
    return kernel->program
               ? (struct machine_code){ kernel->program->bytes, kernel->program_code_size - PROGRAM_CODE_RESERVED }
               : kernel->body;
}
