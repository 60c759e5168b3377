#include "tools/pmuboot/compile/compile.h"

#include <string.h>

#include "bench/results/run_options.h"
#include "lib/text/string_utils.h"
#include "tools/pmuboot/compile/c_program.h"
#include "tools/pmuboot/compile/nasm.h"

OPTION(option_asm, .name = "asm", .commands = "run", .kind = OPTION_STRING, .value_syntax = "TEXT", .linux_only = true,
       .help = "measure this NASM assembly; a semicolon separates statements");
OPTION(option_asm_init, .name = "asm-init", .commands = "run", .kind = OPTION_STRING, .value_syntax = "TEXT",
       .linux_only = true, .help = "assembly that runs, untimed, before each sample");
OPTION(option_asm_init_once, .name = "asm-init-once", .commands = "run", .kind = OPTION_STRING, .value_syntax = "TEXT",
       .linux_only = true, .help = "assembly that runs, untimed, before the first sample");
OPTION(option_cc, .name = "cc", .commands = "run", .kind = OPTION_STRING, .value_syntax = "COMPILER",
       .linux_only = true, .help = "the compiler of a .c file (default: $CC, or cc)");
OPTION(option_cflags, .name = "cflags", .commands = "run", .kind = OPTION_STRING, .value_syntax = "FLAGS",
       .linux_only = true, .help = "the compiler flags, appended after -O2 (default: $CFLAGS)");
OPTION(option_arguments, .name = "arguments", .commands = "run", .kind = OPTION_STRING, .value_syntax = "WORDS",
       .linux_only = true, .help = "the arguments of main, in a .c file that has one");

enum source_language { LANGUAGE_MACHINE_CODE, LANGUAGE_NASM, LANGUAGE_C, LANGUAGE_UNSUPPORTED };

static enum source_language detect_source_language(const char *path)
{
    const char *extension = path ? strrchr(path, '.') : nullptr;
    if (!extension)
        return LANGUAGE_MACHINE_CODE;
    if (string_find_token("asm|nasm", extension + 1) >= 0)
        return LANGUAGE_NASM;
    if (string_equals_nocase(extension + 1, "c"))
        return LANGUAGE_C;
    bool is_unsupported = string_find_token("s|h|inc|cc|cpp|cxx|rs|o|so|a|txt|hex", extension + 1) >= 0;
    return is_unsupported ? LANGUAGE_UNSUPPORTED : LANGUAGE_MACHINE_CODE;
}

static const struct command_option *find_c_option(const struct invocation *invocation)
{
    static const struct command_option *const c_options[] = { &option_cc, &option_cflags, &option_arguments };
    for (size_t i = 0; i < ARRAY_LENGTH(c_options); i++)
        if (option_is_given(invocation, c_options[i]))
            return c_options[i];
    return nullptr;
}

bool is_compilation_required(const struct invocation *invocation)
{
    return command_accepts_option(invocation->command, &option_asm) &&
           (option_is_given(invocation, &option_asm) || option_is_given(invocation, &option_asm_init) ||
            option_is_given(invocation, &option_asm_init_once) || find_c_option(invocation) ||
            detect_source_language(option_get_string(invocation, &file_option)) != LANGUAGE_MACHINE_CODE);
}

static struct nasm_input make_inline_assembly(const char *source_name, const char *source)
{
    return (struct nasm_input){ source_name, { (const uint8_t *)source, strlen(source) }, .is_inline = true };
}

static bool build_measured_assembly(struct build_context *context, const struct invocation *invocation,
                                    struct nasm_input assembly, struct kernel_build *build, struct error *error)
{
    assembly.align = option_find_argument(invocation, &align_option);
    assembly.executes_once = run_options_is_single_execution(invocation);
    build_set_compiler_version(context, (const char *[]){ "nasm", "-v", nullptr }, build);
    return nasm_build_kernel(context, &assembly, build, error);
}

static bool build_from_file(struct build_context *context, const struct invocation *invocation, const char *path,
                            struct kernel_build *builds, size_t *count, struct error *error)
{
    enum source_language language = detect_source_language(path);
    if (language == LANGUAGE_UNSUPPORTED)
        return error_set(error, "%s: --file takes NASM assembly (.asm), C (.c) or raw machine code (.bin)", path);
    struct byte_span contents;
    if (!build_read_file(context, path, CODE_SIZE_MAX, &contents, error))
        return false;
    if (language == LANGUAGE_NASM)
        return build_measured_assembly(context, invocation,
                                       (struct nasm_input){ .source_name = path, .text = contents }, builds, error);
    if (language == LANGUAGE_C) {
        struct c_source source = { path, option_get_string(invocation, &option_cc),
                                   option_get_string(invocation, &option_cflags),
                                   option_get_string(invocation, &option_arguments) };
        return build_c_program(context, &source, builds, count, error);
    }
    builds->fields[FIELD_BODY] = contents;
    return !is_kernel_file(contents.bytes, contents.size) ||
           error_set(error, "%s is already compiled: give its setup code with --init or --init-once", path);
}

/* Assembles `source` and appends it to `field`, after any setup code from the source file. */
static bool append_setup_code(struct build_context *context, const char *source_name, const char *source,
                              enum kernel_field field, struct kernel_build *builds, size_t count, struct error *error)
{
    if (!source)
        return true;
    struct nasm_input assembly = make_inline_assembly(source_name, source);
    assembly.is_setup = true;
    struct kernel_build setup = {};
    if (!nasm_build_kernel(context, &assembly, &setup, error))
        return false;
    if (!setup.fields[FIELD_BODY].bytes || setup.fields[FIELD_SETUP].bytes || setup.fields[FIELD_SETUP_ONCE].bytes)
        return error_set(error, "%s takes plain code: for data and sections, write a .asm file", source_name);
    struct byte_span code = build_concatenate(context, builds->fields[field], setup.fields[FIELD_BODY]);
    for (size_t i = 0; i < count; i++)
        builds[i].fields[field] = code;
    return validate_code_size(source_name, code.size, error);
}

static bool validate_source_options(const struct invocation *invocation, struct error *error)
{
    const char *path = option_get_string(invocation, &file_option);
    int source_count =
        (path != nullptr) + option_is_given(invocation, &option_asm) + option_is_given(invocation, &code_option);
    if (source_count != 1 || invocation->operand_count)
        return error_set(error, "give the code to measure by just one of --asm, --file and --code");
    const struct command_option *c_option = find_c_option(invocation);
    return !c_option || detect_source_language(path) == LANGUAGE_C ||
           error_set(error, "--%s is for a --file that ends in .c", c_option->name);
}

static bool build_kernel_file(struct build_context *context, const struct invocation *invocation,
                              struct file_contents *kernel_file, struct error *error)
{
    struct kernel_build builds[1 + C_REGIONS_MAX] = {};
    size_t count = 1;
    const char *path = option_get_string(invocation, &file_option);
    const char *source = option_get_string(invocation, &option_asm);
    if (path && !build_from_file(context, invocation, path, builds, &count, error))
        return false;
    if (source && !build_measured_assembly(context, invocation, make_inline_assembly("--asm", source), builds, error))
        return false;
    const char *name = path ? basename(path) : source ? "asm" : nullptr;
    for (size_t i = 0; name && i < count; i++)
        if (!builds[i].fields[FIELD_NAME].bytes)
            builds[i].fields[FIELD_NAME] = (struct byte_span){ (const uint8_t *)name, strlen(name) + 1 };
    return append_setup_code(context, "--asm-init", option_get_string(invocation, &option_asm_init), FIELD_SETUP,
                             builds, count, error) &&
           append_setup_code(context, "--asm-init-once", option_get_string(invocation, &option_asm_init_once),
                             FIELD_SETUP_ONCE, builds, count, error) &&
           serialize_kernel_file(builds, count, &kernel_file->bytes, &kernel_file->size, error);
}

bool compile_kernel(const struct invocation *invocation, const char *directory, struct file_contents *kernel_file,
                    struct error *error)
{
    struct build_context context;
    if (!validate_source_options(invocation, error) || !build_context_open(&context, directory, error))
        return false;
    bool built = build_kernel_file(&context, invocation, kernel_file, error);
    build_context_close(&context);
    return built;
}
