#include "tools/pmuboot/cli/nanobench_command.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "lib/log/display.h"
#include "lib/text/string_utils.h"
#include "tools/pmuboot/cli/launch.h"
#include "tools/pmuboot/cli/nanobench_assemble.h"
#include "tools/pmuboot/image/pack.h"
#include "tools/pmuboot/os/print_error.h"

static bool uses_fixed_counters(const struct nanobench_flags *flags)
{
    return flags->strings[FLAG_FIXED_COUNTERS] || !(flags->strings[FLAG_CONFIG] || flags->strings[FLAG_MSR_CONFIG]);
}

static void translate_flags(struct string_vector *run_argv, const struct nanobench_flags *flags,
                            const char *kernel_file)
{
    static const char *const aggregates[] = { "mean", "median", "min", "max" };
    const char *const *values = flags->strings;
    const uint64_t *numbers = flags->numbers;
    string_vector_append(run_argv, "run");
    string_vector_append(run_argv, "--file=%s", kernel_file);
    if (uses_fixed_counters(flags))
        string_vector_append(run_argv, "--events=fixed-counters");
    if (values[FLAG_CONFIG])
        string_vector_append(run_argv, "--config=%s", values[FLAG_CONFIG]);
    if (values[FLAG_MSR_CONFIG])
        string_vector_append(run_argv, "--msr-config=%s", values[FLAG_MSR_CONFIG]);
    string_vector_append(run_argv, "--samples=%" PRIu64, numbers[FLAG_N_MEASUREMENTS]);
    string_vector_append(run_argv, "--unroll=%" PRIu64, numbers[FLAG_UNROLL_COUNT]);
    string_vector_append(run_argv, "--loop=%" PRIu64, MAX(numbers[FLAG_LOOP_COUNT], 1));
    string_vector_append(run_argv, "--warm-up=0");
    string_vector_append(run_argv, "--warm-up-samples=%" PRIu64,
                         numbers[FLAG_WARM_UP_COUNT] + numbers[FLAG_INITIAL_WARM_UP_COUNT]);
    string_vector_append(run_argv, "--align=%" PRIu64, numbers[FLAG_ALIGNMENT_OFFSET] % 64);
    string_vector_append(run_argv, "--aggregate=%s", aggregates[flags->aggregate - FLAG_AVG]);
    if (values[FLAG_BASIC_MODE])
        string_vector_append(run_argv, "--baseline=empty");
    if (values[FLAG_CPU])
        string_vector_append(run_argv, "--cpu=%" PRIu64, numbers[FLAG_CPU]);
    if (values[FLAG_USR] || values[FLAG_OS])
        string_vector_append(run_argv, "--ring=3");
    if (values[FLAG_VERBOSE] || values[FLAG_RANGE] || values[FLAG_NO_NORMALIZATION])
        string_vector_append(run_argv, "--verbose");
    string_vector_append_all(run_argv, (const char *const *)flags->run_arguments.items);
}

static const char *get_event_label(const struct nanobench_flags *flags, const char *event)
{
    static const char *const names[][2] = {
        { "tsc", "RDTSC" },          { "instructions", "Instructions retired" },
        { "cycles", "Core cycles" }, { "ref-cycles", "Reference cycles" },
        { "mperf", "MPERF" },        { "aperf", "APERF" },
    };
    for (size_t i = 0; uses_fixed_counters(flags) && i < ARRAY_LENGTH(names); i++)
        if (strcmp(event, names[i][0]) == 0)
            return names[i][1];
    return event;
}

static void print_result(const struct nanobench_flags *flags, const struct record *record)
{
    bool print_totals = flags->strings[FLAG_NO_NORMALIZATION];
    int decimals = print_totals ? 0 : 2;
    double executions =
        print_totals ? 1 : (double)flags->numbers[FLAG_UNROLL_COUNT] * (double)MAX(flags->numbers[FLAG_LOOP_COUNT], 1);
    double value, min_total, max_total;
    if (!(print_totals && record_get_real(record, "total", &value)) && !record_get_real(record, "value", &value))
        return;
    if (flags->strings[FLAG_REMOVE_EMPTY_EVENTS] && fabs(value) < (print_totals ? 0.5 : 0.005))
        return;
    printf("%s: %.*f", get_event_label(flags, record_get_or_default(record, "event", "")), decimals, value);
    if (flags->strings[FLAG_RANGE] && record_get_real(record, "total_lowest", &min_total) &&
        record_get_real(record, "total_highest", &max_total))
        printf(" [%.*f;%.*f]", decimals, min_total / executions, decimals, max_total / executions);
    putchar('\n');
}

/* Standard output contains only nanoBench's format; warnings, notes and errors go to standard error. */
static void handle_record(void *context, const struct record *record)
{
    const struct nanobench_flags *flags = context;
    const char *event = get_event_label(flags, record_get_or_default(record, "event", ""));
    const char *warning = record_has_type(record, "machine")
                              ? display_get_pmu_warning(record_get_value(record, "pmu"), display_is_emulated(record))
                              : nullptr;
    if (record_has_type(record, "result"))
        print_result(flags, record);
    else if (record_has_type(record, "sample") && flags->strings[FLAG_VERBOSE])
        printf("%s, run %s: %s, baseline %s\n", event, record_get_or_default(record, "round", ""),
               record_get_or_default(record, "long", ""), record_get_or_default(record, "short", ""));
    else if (warning || string_find_token("error note", record->type) >= 0)
        print_error("%s", warning ? warning : record_get_or_default(record, "message", ""));
    if (record_has_type(record, "result") && record_get_value(record, "unverified"))
        print_error("%s is unverified: it was never seen to count under this hypervisor", event);
}

static int run_translated_command(struct build_context *context, struct nanobench_flags *flags, struct error *error)
{
    const char *kernel_file = nanobench_build_kernel(context, flags, error);
    if (!kernel_file)
        return -1;
    struct string_vector run_argv = {};
    translate_flags(&run_argv, flags, kernel_file);
    struct invocation invocation;
    struct payload payload = {};
    int status = -1;
    if (invocation_parse(&invocation, run_argv.items, run_argv.count, error)) {
        if (pack_command(&payload, &invocation, error))
            status = launch_payload(&payload, &invocation, handle_record, flags);
        invocation_free(&invocation);
    }
    payload_free(&payload);
    string_vector_free(&run_argv);
    return status;
}

int nanobench_run_command(char **argv, size_t argc)
{
    struct nanobench_flags flags;
    struct build_context context;
    struct error error;
    int status = -1;
    bool parsed = nanobench_parse_flags(&flags, argv, argc, &error);
    if (parsed && (flags.strings[FLAG_HELP] || !argc)) {
        nanobench_print_help();
        status = argc ? STATUS_OK : STATUS_USAGE;
    } else if (parsed && build_context_open(&context, ".", &error)) {
        status = run_translated_command(&context, &flags, &error);
        build_context_close(&context);
    }
    string_vector_free(&flags.run_arguments);
    if (status < 0)
        print_error("%s", error.message);
    return status < 0 ? STATUS_USAGE : status;
}

/* main calls nanobench_run_command with unparsed arguments, so this entry exists only for the help. */
COMMAND(nanobench_command, .name = "nanobench", .operands = "FLAG...", .operand_count_max = SIZE_MAX,
        .summary = "Run a nanoBench command line; -help lists its flags",
        .example = "nanobench -asm 'add rax, rbx; add rbx, rax' -fixed_counters --on sim");
