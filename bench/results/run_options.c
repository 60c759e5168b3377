#include "bench/results/run_options.h"

#include <stdlib.h>

#include "bench/cli/control_options.h"
#include "bench/engine/mode.h"
#include "bench/results/expect.h"
#include "lib/text/number.h"
#include "lib/text/string_utils.h"

enum { DEFAULT_TIMEOUT_MS = 5000, DEFAULT_WARM_UP_MS = 5, DEFAULT_WARM_UP_SAMPLES = 2 };

#define RUN_OPTION(id, ...) OPTION(id, .commands = "run", __VA_ARGS__)
#define HEX_OPTION(id, option_name, string)                                                                            \
    RUN_OPTION(id, .name = (option_name), .kind = OPTION_STRING, .value_syntax = "HEX", .help = (string))
#define NUMBER_OPTION(id, option_name, unit, low, high, string)                                                        \
    RUN_OPTION(id, .name = (option_name), .kind = OPTION_NUMBER, .value_syntax = (unit), .min = (low), .max = (high),  \
               .help = (string))
#define CHOICE_OPTION(id, option_name, choices, string)                                                                \
    RUN_OPTION(id, .name = (option_name), .kind = OPTION_CHOICE, .value_syntax = (choices), .help = (string))

HEX_OPTION(code_option, "code", "Measure this machine code");
HEX_OPTION(init_option, "init", "Machine code that runs, untimed, before each sample");
HEX_OPTION(init_once_option, "init-once", "Machine code that runs, untimed, before the first sample");
HEX_OPTION(late_init_option, "late-init", "Machine code that runs in each window before the copies, and is subtracted");
RUN_OPTION(file_option, .name = "file", .kind = OPTION_FILE, .value_syntax = "FILE", .max = KERNEL_FILE_SIZE_MAX,
           .help = "Measure raw machine code (.bin) or, through the Linux command, a .asm or .c source");
RUN_OPTION(name_option, .name = "name", .kind = OPTION_STRING, .value_syntax = "NAME",
           .help = "The name of your code in the results");
RUN_OPTION(memory_option, .name = "memory", .kind = OPTION_SIZE, .value_syntax = "SIZE", .min = 1, .max = 256 * GIB,
           .help = "A physically contiguous buffer for your code, at R14; for C, the heap");
CHOICE_OPTION(pages_option, "pages", "4k|2m|1g", "The page size of that buffer (default: 2m where it fits)");

NUMBER_OPTION(unroll_option, "unroll", "N", 1, UNROLLED_SIZE_MAX,
              "Copies of the code in the shorter window (default: up to 500)");
NUMBER_OPTION(loop_option, "loop", "N", 1, INT32_MAX, "Iterations of a loop around the copies; 1 for no loop");
NUMBER_OPTION(samples_option, "samples", "N", 1, 100000, "Exactly this many samples (default: until they converge)");
NUMBER_OPTION(warm_up_option, "warm-up", "MS", 0, 10000,
              "Run the code this long first (default 5), unless all events are exact");
NUMBER_OPTION(warm_up_samples_option, "warm-up-samples", "N", 0, 100000, "Samples to discard first (default 2)");
NUMBER_OPTION(align_option, "align", "N", 0, 63, "The first copy's offset from a 64-byte boundary");
NUMBER_OPTION(timeout_option, "timeout", "MS", 0, 3000000,
              "Stop a sample of your code after this long; 0 for never (default 5000)");
CHOICE_OPTION(window_option, "window", "auto|gate|read",
              "Start and stop the counters together, or read them as they run");
CHOICE_OPTION(ring_option, "ring", "0|3", "Run in kernel or user mode (default 0)");
CHOICE_OPTION(aggregate_option, "aggregate", "median|mean|min|max",
              "How samples become the value; the mean excludes the top and bottom 20 %");
CHOICE_OPTION(baseline_option, "baseline", "half|empty",
              "What is subtracted: a window with half the copies, or one with none");
CHOICE_OPTION(cold_option, "cold", "cache|predictor|all",
              "Flush the caches, or scramble the branch predictor, before each execution");
RUN_OPTION(range_option, .name = "range", .kind = OPTION_STRING, .value_syntax = "SYMBOL|START-END",
           .help = "Count only what executes inside this part of the code");
RUN_OPTION(expect_option, .name = "expect", .kind = OPTION_STRING, .value_syntax = "LIST",
           .help = "Check the results, such as instructions=31,cycles=2.9..3.1; EVENT@REGION for a region of C");
RUN_OPTION(sibling_option, .name = "sibling", .kind = OPTION_STRING, .value_syntax = "KERNEL",
           .help = "Keep the core's other thread busy with this built-in kernel");
RUN_OPTION(verbose_option, .name = "verbose", .kind = OPTION_FLAG,
           .help = "Log each sample, and each event's pass, counter and registers");
RUN_OPTION(portable_option, .name = "portable", .kind = OPTION_FLAG,
           .help = "On the simulator: loads and stores are an error where REP strings make over 0.1 % of them");

static const char ignored_by_libpfc[] =
    COUNTING_OPTIONS SAMPLING_OPTIONS "init init-once late-init asm-init asm-init-once";

static const struct command_option *const hex_options[] = { &code_option, &init_option, &init_once_option,
                                                            &late_init_option };

/* Accepts "4d0fafed", "4d 0f af ed", "0x4d,0x0f" or "\x4d\x0f". `bytes` may be nullptr. */
static bool decode_hex(const struct command_option *option, const char *string, uint8_t *bytes, size_t *size,
                       struct error *error)
{
    *size = 0;
    for (const char *next = string; *next;) {
        if (char_is_whitespace(*next) || *next == ',' || *next == '\n') {
            next++;
            continue;
        }
        next += string_has_prefix(next, "0x") || string_has_prefix(next, "\\x") ? 2 : 0;
        int high = parse_hex_digit(next[0]), low = high < 0 ? -1 : parse_hex_digit(next[1]);
        if (low < 0)
            return error_set(error, "--%s takes pairs of hexadecimal digits, not '%.20s'", option->name,
                             *next ? next : string);
        if (bytes)
            bytes[*size] = (uint8_t)(high << 4 | low);
        ++*size;
        next += 2;
    }
    return *size || error_set(error, "--%s has no bytes", option->name);
}

static bool has_region(struct kernel_file reader, const struct expectation *expectation)
{
    for (struct kernel_build build; kernel_file_read_build(&reader, &build);) {
        struct byte_span name = build.fields[FIELD_REGION];
        if (name.size == expectation->region_length + 1 && memcmp(name.bytes, expectation->region, name.size - 1) == 0)
            return true;
    }
    return false;
}

/* `reader` is empty if the code is not a kernel file. */
static bool check_expected_regions(const struct invocation *invocation, struct kernel_file reader, struct error *error)
{
    struct expectation expectation;
    for (const char *list = option_get_string(invocation, &expect_option); list && *list;) {
        if (!expect_parse_next(&list, &expectation, error))
            return false;
        if (expectation.region_length && !has_region(reader, &expectation))
            return error_set(error, "--expect names the region '%.*s', which the kernel does not have",
                             (int)MIN(expectation.region_length, 80), expectation.region);
    }
    return true;
}

static bool check_kernels(const struct invocation *invocation, struct error *error)
{
    if (!option_is_given(invocation, &file_option) &&
        !check_expected_regions(invocation, (struct kernel_file){}, error))
        return false;
    if (option_find_given(invocation, "code file asm")) /* The Linux command turns --asm into a --file. */
        return !invocation->operand_count ||
               error_set(error, "'%.80s' cannot be combined with --code, --file or --asm: use --name to name user code",
                         invocation->operands[0]);
    if (!invocation->operand_count)
        return error_set(error, "run needs a kernel's name, --code or --file: 'list kernels' lists the names");
    const struct command_option *option = option_find_given(invocation, "init init-once late-init name memory pages");
    return !option || error_set(error, "--%s is for user code, not for a built-in kernel", option->name);
}

bool run_options_is_single_execution(const struct invocation *invocation)
{
    struct measurement_config config = run_options_get_config(invocation);
    return select_measurement_mode(&config, false)->executes_once;
}

/* Rejects the options that configure copies of the code. `reason` states why there are none. */
static bool check_no_copies(const struct invocation *invocation, const char *reason, struct error *error)
{
    if (option_get_number(invocation, &unroll_option, 1) > 1 || option_get_number(invocation, &loop_option, 1) > 1)
        return error_set(error, "%s once a sample: omit --unroll and --loop", reason);
    return option_get_number(invocation, &baseline_option, BASELINE_EMPTY) == BASELINE_EMPTY ||
           error_set(error, "%s once a sample: omit --baseline half", reason);
}

static bool check_measurement_config(const struct invocation *invocation, struct error *error)
{
    bool in_ring_3 = option_get_number(invocation, &ring_option, 0);
    if (run_options_is_single_execution(invocation) &&
        !check_no_copies(invocation, "--cold and --range execute the code", error))
        return false;
    if (in_ring_3 && option_is_given(invocation, &range_option))
        return error_set(error, "--range chooses the rings itself: omit --ring 3");
    if (in_ring_3 && option_get_number(invocation, &window_option, WINDOW_AUTO) == WINDOW_GATE)
        return error_set(error, "ring 3 cannot write the global control: use --window read");
    return true;
}

static bool check_size(const struct invocation *invocation, uint64_t size, struct error *error)
{
    if (size > CODE_SIZE_MAX)
        return error_set(error, "the code has %llu bytes; the limit is 16 MiB", (unsigned long long)size);
    return check_unrolled_size(size, option_get_number(invocation, &unroll_option, 1), error);
}

static bool check_program(const struct invocation *invocation, enum program_kind kind, struct error *error)
{
    const struct command_option *ignored = option_find_given(invocation, ignored_by_libpfc);
    if (kind == PROGRAM_LIBPFC && ignored)
        return error_set(error,
                         "--%s does not apply to a libpfc program, which runs once and reads the counters itself",
                         ignored->name);
    if (kind == PROGRAM_ASSEMBLY)
        return check_no_copies(invocation, "assembly with data, or with an `align` that copies cannot keep, runs",
                               error);
    if (option_get_number(invocation, &align_option, 0))
        return error_set(error, "--align does not apply to C: use [[gnu::aligned]] or --cflags -falign-functions");
    return check_no_copies(invocation, "a C program runs", error);
}

/* Assembly that has `align` or data is assembled for one offset from a 64-byte boundary. */
static bool check_build(const struct invocation *invocation, const struct kernel_build *build, struct error *error)
{
    bool is_program = build->fields[FIELD_LAYOUT].bytes;
    if (is_program && !check_program(invocation, kernel_build_get_layout(build).kind, error))
        return false;
    unsigned origin = kernel_build_get_origin(build);
    if ((is_program || build->fields[FIELD_ORIGIN].bytes) &&
        option_get_number(invocation, &align_option, origin) != origin)
        return error_set(error, "the kernel file was assembled for --align %u: compile its source again", origin);
    return check_size(invocation, build->fields[FIELD_BODY].size, error);
}

bool run_options_validate_file(const struct invocation *invocation, const struct file_contents *file,
                               struct error *error)
{
    if (!is_kernel_file(file->bytes, file->size)) {
        if (option_is_given(invocation, &code_option))
            return error_set(error, "give the code to measure by just one of --file and --code");
        if (!file->size)
            return error_set(error, "the file of code is empty");
        return check_size(invocation, file->size, error) &&
               check_expected_regions(invocation, (struct kernel_file){}, error);
    }
    struct kernel_file reader;
    struct kernel_build build;
    return open_kernel_file(&reader, file->bytes, file->size, error) &&
           check_expected_regions(invocation, reader, error) &&
           (!kernel_file_read_build(&reader, &build) || check_build(invocation, &build, error));
}

bool run_options_validate(const struct invocation *invocation, struct error *error)
{
    size_t size = 0;
    for (size_t i = ARRAY_LENGTH(hex_options); i--;) {
        const char *string = option_get_string(invocation, hex_options[i]);
        size = 0;
        if (string && !decode_hex(hex_options[i], string, nullptr, &size, error))
            return false;
    }
    const char *expectations = option_get_string(invocation, &expect_option);
    return check_size(invocation, size, error) && check_kernels(invocation, error) &&
           check_measurement_config(invocation, error) && control_validate_options(invocation, error) &&
           (!expectations || expect_validate_list(expectations, error));
}

struct measurement_config run_options_get_config(const struct invocation *invocation)
{
    return (struct measurement_config){
        .window = (enum window_kind)option_get_number(invocation, &window_option, WINDOW_AUTO),
        .aggregate = (enum aggregate_kind)option_get_number(invocation, &aggregate_option, AGGREGATE_MEDIAN),
        .baseline = (enum baseline_kind)option_get_number(invocation, &baseline_option, BASELINE_HALF),
        .unroll = (unsigned)option_get_number(invocation, &unroll_option, 0),
        .loop = (unsigned)option_get_number(invocation, &loop_option, 0),
        .sample_count = (unsigned)option_get_number(invocation, &samples_option, 0),
        .align = (unsigned)option_get_number(invocation, &align_option, 0),
        .ring = option_get_number(invocation, &ring_option, 0) ? 3 : 0,
        .warm_up_samples = (unsigned)option_get_number(invocation, &warm_up_samples_option, DEFAULT_WARM_UP_SAMPLES),
        .warm_up_ms = (unsigned)option_get_number(invocation, &warm_up_option, DEFAULT_WARM_UP_MS),
        .timeout_ms = (unsigned)option_get_number(invocation, &timeout_option, DEFAULT_TIMEOUT_MS),
        .cold = option_is_given(invocation, &cold_option) ? 1 + (unsigned)option_get_number(invocation, &cold_option, 0)
                                                          : 0,
        .range = option_get_string(invocation, &range_option),
        .verbose = option_is_given(invocation, &verbose_option),
    };
}

static bool read_code(const struct invocation *invocation, const struct command_option *option,
                      struct machine_code *code, struct error *error)
{
    const char *string = option_get_string(invocation, option);
    if (!string)
        return true;
    uint8_t *bytes = malloc(strlen(string));
    code->bytes = bytes;
    return bytes ? decode_hex(option, string, bytes, &code->size, error) : error_set(error, "out of memory");
}

bool run_options_build_kernel(const struct invocation *invocation, struct kernel *kernel, struct error *error)
{
    static const uint64_t page_sizes[] = { 4 * KIB, 2 * MIB, GIB, 0 };
    *kernel = (struct kernel){
        .name = option_get_string(invocation, &name_option),
        .flags = KERNEL_FROM_USER,
        .page_size = page_sizes[option_get_number(invocation, &pages_option, ARRAY_LENGTH(page_sizes) - 1)],
    };
    kernel->buffer_size = option_get_number(invocation, &memory_option, kernel->page_size);
    return read_code(invocation, &code_option, &kernel->body, error) &&
           read_code(invocation, &init_option, &kernel->setup, error) &&
           read_code(invocation, &init_once_option, &kernel->setup_once, error) &&
           read_code(invocation, &late_init_option, &kernel->late_setup, error);
}

void run_options_free_kernel(struct kernel *kernel)
{
    free((void *)kernel->body.bytes);
    free((void *)kernel->setup.bytes);
    free((void *)kernel->setup_once.bytes);
    free((void *)kernel->late_setup.bytes);
}
