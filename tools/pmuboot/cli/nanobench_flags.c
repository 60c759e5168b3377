#include "tools/pmuboot/cli/nanobench_flags.h"

#include <stdio.h>
#include <string.h>

#include "bench/cli/command.h"
#include "lib/text/number.h"
#include "lib/text/string_utils.h"

static const struct {
    const char *name;
    const char *value_name; /* nullptr for a switch; "N" for a number. */
    const char *help;
    uint64_t default_value;
} flag_table[FLAG_COUNT] = {
    [FLAG_ASM] = { "asm", "TEXT", "the code to measure, for GNU as in Intel syntax", 0 },
    [FLAG_ASM_INIT] = { "asm_init", "TEXT", "runs before each sample, uncounted", 0 },
    [FLAG_ASM_ONE_TIME_INIT] = { "asm_one_time_init", "TEXT", "runs once, before the first sample", 0 },
    [FLAG_ASM_LATE_INIT] = { "asm_late_init", "TEXT", "runs just before the loop, once counting has begun", 0 },
    [FLAG_CODE] = { "code", "FILE", "as -asm, from raw machine code", 0 },
    [FLAG_CODE_INIT] = { "code_init", "FILE", "as -asm_init", 0 },
    [FLAG_CODE_ONE_TIME_INIT] = { "code_one_time_init", "FILE", "as -asm_one_time_init", 0 },
    [FLAG_CODE_LATE_INIT] = { "code_late_init", "FILE", "as -asm_late_init", 0 },
    [FLAG_CONFIG] = { "config", "FILE", "the events to count", 0 },
    [FLAG_MSR_CONFIG] = { "msr_config", "FILE", "MSRs to read around each sample", 0 },
    [FLAG_FIXED_COUNTERS] = { "fixed_counters", nullptr, "adds the TSC and the fixed counters", 0 },
    [FLAG_N_MEASUREMENTS] = { "n_measurements", "N", "samples of each series", 10 },
    [FLAG_UNROLL_COUNT] = { "unroll_count", "N", "copies of the code", 1000 },
    [FLAG_LOOP_COUNT] = { "loop_count", "N", "iterations of the loop around the copies; uses R15", 0 },
    [FLAG_WARM_UP_COUNT] = { "warm_up_count", "N", "warm-up samples, which are discarded", 5 },
    [FLAG_INITIAL_WARM_UP_COUNT] = { "initial_warm_up_count", "N", "additional warm-up samples", 0 },
    [FLAG_ALIGNMENT_OFFSET] = { "alignment_offset", "N", "the first copy's offset from a 64-byte boundary", 0 },
    [FLAG_DF] = { "df", nullptr, "drains the front end after each setup and after the last copy", 0 },
    [FLAG_AVG] = { "avg", nullptr, "the mean, without the top and bottom fifths (the default)", 0 },
    [FLAG_MEDIAN] = { "median", nullptr, "the median", 0 },
    [FLAG_MIN] = { "min", nullptr, "the minimum", 0 },
    [FLAG_MAX] = { "max", nullptr, "the maximum", 0 },
    [FLAG_RANGE] = { "range", nullptr, "adds the bounds of each result", 0 },
    [FLAG_BASIC_MODE] = { "basic_mode", nullptr, "subtracts an empty window, in place of half of a doubled one", 0 },
    [FLAG_NO_MEM] = { "no_mem", nullptr, "changes nothing: markers always work, and no register is reserved", 0 },
    [FLAG_NO_NORMALIZATION] = { "no_normalization", nullptr, "does not divide by the number of executions", 0 },
    [FLAG_REMOVE_EMPTY_EVENTS] = { "remove_empty_events", nullptr, "hides results of zero", 0 },
    [FLAG_VERBOSE] = { "verbose", nullptr, "prints every reading", 0 },
    [FLAG_CPU] = { "cpu", "N", "the core", 0 },
    [FLAG_USR] = { "usr", "N", "1 runs the code in ring 3", 1 },
    [FLAG_OS] = { "os", "N", "0 or 1 runs the code in ring 3, where no kernel ever interrupts it", 0 },
    [FLAG_DEBUG] = { "debug", nullptr, "is unsupported: there is no gdb on a bare core", 0 },
    [FLAG_HELP] = { "help", nullptr, "prints this", 0 },
};

const char *nanobench_get_flag_name(enum nanobench_flag flag)
{
    return flag_table[flag].name;
}

void nanobench_print_help(void)
{
    puts("Usage: pmuboot nanobench [FLAG...] [OPTION...]\n\nnanoBench's flags, or any unique prefix:");
    for (size_t i = 0; i < FLAG_COUNT; i++) {
        printf("  -%-21s %-4s  %s", flag_table[i].name, flag_table[i].value_name ? flag_table[i].value_name : "",
               flag_table[i].help);
        printf(flag_table[i].default_value ? " (default: %llu)\n" : "\n",
               (unsigned long long)flag_table[i].default_value);
    }
    puts("\nOptions of `pmuboot run`, such as --on, --log, --timeout and --memory, keep their two dashes.");
}

static const struct command_option *find_run_option(const char *name, size_t length)
{
    REGISTRY_FOR_EACH (options, struct command_option, slot)
        if (strlen((*slot)->name) == length && strncmp((*slot)->name, name, length) == 0 &&
            command_accepts_option(command_find("run"), *slot))
            return *slot;
    return nullptr;
}

/* Returns the number of flags with the prefix `name`, or 1 for an exact match, and lists them in `names`. */
static size_t find_flag(const char *name, size_t length, enum nanobench_flag *found, char *names, size_t size)
{
    size_t count = 0;
    for (enum nanobench_flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (!length || strncmp(flag_table[flag].name, name, length) != 0)
            continue;
        *found = flag;
        if (!flag_table[flag].name[length])
            return 1;
        string_append_format(names, size, "%s-%s", count++ ? ", " : "", flag_table[flag].name);
    }
    return count;
}

static bool set_flag(struct nanobench_flags *flags, enum nanobench_flag flag, const char *value, struct error *error)
{
    flags->strings[flag] = value;
    if (flag >= FLAG_AVG && flag <= FLAG_MAX)
        flags->aggregate = flag;
    if (!flag_table[flag].value_name || strcmp(flag_table[flag].value_name, "N") != 0)
        return true;
    const char *end = value;
    return (number_scan_digits(&end, 10, &flags->numbers[flag]) && !*end && flags->numbers[flag] <= UINT32_MAX) ||
           error_set(error, "-%s takes a decimal number below 2^32, not '%.80s'", flag_table[flag].name, value);
}

/* Parses the flag at *cursor and its value, and leaves *cursor at the last argument consumed. */
static bool parse_flag(struct nanobench_flags *flags, char ***cursor, char **end, struct error *error)
{
    if ((**cursor)[0] != '-')
        return error_set(error, "'%.80s' is not a flag: code that contains spaces needs quotes", **cursor);
    bool two_dashes = (**cursor)[1] == '-';
    const char *name = **cursor + 1 + two_dashes;
    size_t length = strcspn(name, "=");
    enum nanobench_flag flag = FLAG_HELP;
    char names[256] = "";
    size_t match_count = find_flag(name, length, &flag, names, sizeof names);

    const struct command_option *option = two_dashes ? find_run_option(name, length) : nullptr;
    if (option && (match_count != 1 || flag_table[flag].name[length])) {
        string_vector_append(&flags->run_arguments, "%s", **cursor);
        if (option->kind != OPTION_FLAG && !name[length] && *cursor + 1 < end)
            string_vector_append(&flags->run_arguments, "%s", *++*cursor);
        return true;
    }
    if (!match_count)
        return error_set(error, "nanobench has no flag '%.80s': 'pmuboot nanobench -help' lists them", **cursor);
    if (match_count > 1)
        return error_set(error, "'%.80s' could be any of %s", **cursor, names);
    if (!flag_table[flag].value_name)
        return name[length] ? error_set(error, "-%s takes no value", flag_table[flag].name)
                            : set_flag(flags, flag, "", error);
    if (!name[length] && *cursor + 1 == end)
        return error_set(error, "-%s needs a value: %s", flag_table[flag].name, flag_table[flag].value_name);
    return set_flag(flags, flag, name[length] ? name + length + 1 : *++*cursor, error);
}

bool nanobench_parse_flags(struct nanobench_flags *flags, char **argv, size_t argc, struct error *error)
{
    *flags = (struct nanobench_flags){ .aggregate = FLAG_AVG };
    for (size_t i = 0; i < FLAG_COUNT; i++)
        flags->numbers[i] = flag_table[i].default_value;
    for (char **cursor = argv; cursor < argv + argc; cursor++)
        if (!parse_flag(flags, &cursor, argv + argc, error))
            return false;

    for (enum nanobench_flag flag = FLAG_ASM; flag < FLAG_CODE; flag++)
        if (flags->strings[flag] && flags->strings[FLAG_CODE + flag])
            return error_set(error, "-%s and -%s cannot go together", flag_table[flag].name,
                             flag_table[FLAG_CODE + flag].name);
    if (flags->strings[FLAG_DEBUG])
        return error_set(error,
                         "-debug is unsupported: there is no gdb on a bare core. A fault is reported with its offset");
    if (!flags->numbers[FLAG_USR])
        return error_set(error, "-usr 0 is unsupported: no kernel ever interrupts the code, so nothing would be "
                                "counted. Without -usr and -os the code runs in ring 0");
    if (!flags->numbers[FLAG_UNROLL_COUNT] || !flags->numbers[FLAG_N_MEASUREMENTS])
        return error_set(
            error, "-%s must be at least 1",
            nanobench_get_flag_name(flags->numbers[FLAG_UNROLL_COUNT] ? FLAG_N_MEASUREMENTS : FLAG_UNROLL_COUNT));
    return true;
}
