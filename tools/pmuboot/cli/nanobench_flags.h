/* nanoBench's command line. */
#pragma once

#include "lib/text/error.h"
#include "tools/pmuboot/os/memory.h"

enum nanobench_flag {
    FLAG_ASM,
    FLAG_ASM_INIT,
    FLAG_ASM_ONE_TIME_INIT,
    FLAG_ASM_LATE_INIT, /* FLAG_ASM* and FLAG_CODE* are each in the order of enum kernel_field. */
    FLAG_CODE,
    FLAG_CODE_INIT,
    FLAG_CODE_ONE_TIME_INIT,
    FLAG_CODE_LATE_INIT,
    FLAG_CONFIG,
    FLAG_MSR_CONFIG,
    FLAG_FIXED_COUNTERS,
    FLAG_N_MEASUREMENTS,
    FLAG_UNROLL_COUNT,
    FLAG_LOOP_COUNT,
    FLAG_WARM_UP_COUNT,
    FLAG_INITIAL_WARM_UP_COUNT,
    FLAG_ALIGNMENT_OFFSET,
    FLAG_DF,
    FLAG_AVG,
    FLAG_MEDIAN,
    FLAG_MIN,
    FLAG_MAX,
    FLAG_RANGE,
    FLAG_BASIC_MODE,
    FLAG_NO_MEM,
    FLAG_NO_NORMALIZATION,
    FLAG_REMOVE_EMPTY_EVENTS,
    FLAG_VERBOSE,
    FLAG_CPU,
    FLAG_USR,
    FLAG_OS,
    FLAG_DEBUG,
    FLAG_HELP,
    FLAG_COUNT,
};

struct nanobench_flags {
    const char *strings[FLAG_COUNT]; /* nullptr if not given, and empty for a switch. The last occurrence applies. */
    uint64_t numbers[FLAG_COUNT];    /* With nanoBench's defaults. */
    enum nanobench_flag aggregate;
    struct string_vector run_arguments; /* Options of `pmuboot run`, such as --on sim. */
};

/* The caller frees flags->run_arguments, even after a failure. */
[[nodiscard]] bool nanobench_parse_flags(struct nanobench_flags *flags, char **argv, size_t argc, struct error *error);

const char *nanobench_get_flag_name(enum nanobench_flag flag);
void nanobench_print_help(void);
