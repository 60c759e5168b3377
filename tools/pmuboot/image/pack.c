#include "tools/pmuboot/image/pack.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "bench/cli/event_options.h"
#include "bench/cli/plan.h"
#include "bench/results/run_options.h"
#include "bench/selftest/known_failures.h"
#include "pmu/events/parse_events.h"
#include "tools/pmuboot/compile/compile.h"
#include "tools/pmuboot/image/embed.h"
#include "tools/pmuboot/image/plan_builds.h"
#include "tools/pmuboot/os/files.h"

extern const struct command_option selftest_expect_option;

OPTION(plan_option, .name = "plan", .commands = "plan image", .kind = OPTION_FILE, .value_syntax = "FILE",
       .linux_only = true, .help = "The commands, one a line; - is standard input (default: the image's own plan)");

void append_option_argument(struct string_vector *argv, const struct command_option *option, const char *value)
{
    string_vector_append(argv, "--%s%s%s", option->name, value ? "=" : "", value ? value : "");
}

/* Adds the command to the plan, replacing any values of `option`, which may be nullptr, with `value`. */
static bool pack_command_with_option(struct payload *payload, const struct invocation *invocation,
                                     const struct command_option *option, const char *value, struct error *error)
{
    struct string_vector argv = {};
    string_vector_append(&argv, "%s", invocation->command->name);
    for (size_t i = 0; i < invocation->argument_count; i++) {
        const struct option_argument *argument = &invocation->arguments[i];
        if (argument->option != option && !argument->option->linux_only)
            append_option_argument(&argv, argument->option, argument->string);
    }
    if (option)
        append_option_argument(&argv, option, value);
    bool options_ended = false;
    for (size_t i = 0; i < invocation->operand_count; i++) {
        if (invocation->operands[i][0] == '-' && !options_ended) {
            string_vector_append(&argv, "--");
            options_ended = true;
        }
        string_vector_append(&argv, "%s", invocation->operands[i]);
    }
    bool added = payload_add_argv(payload, &argv, error);
    string_vector_free(&argv);
    return added;
}

static bool validate_file(const struct invocation *invocation, const struct option_argument *argument,
                          const struct file_contents *file, struct error *error)
{
    if (argument->option == &file_option)
        return run_options_validate_file(invocation, file, error);
    if (argument->option != &selftest_expect_option)
        return true;
    struct known_failures failures;
    if (!known_failures_parse(&failures, file->bytes, file->size, error))
        return error_set(error, "%s: %s", argument->string, error->message);
    known_failures_free(&failures);
    return true;
}

static bool pack_file(struct payload *payload, const struct invocation *invocation, struct option_argument *argument,
                      const char *directory, struct error *error)
{
    char *path = resolve_path(directory, argument->string);
    struct file_contents file;
    size_t limit = argument->option->max ? argument->option->max : PAYLOAD_SIZE_MAX;
    bool packed = file_read(path, limit, &file, error) && validate_file(invocation, argument, &file, error) &&
                  (argument->string = payload_add_file(payload, path, file.bytes, file.size, error));
    free(file.bytes);
    free(path);
    return packed;
}

/* `kernel` is the result of compiling the command's sources, or nullptr. */
static bool pack_invocation(struct payload *payload, const struct invocation *invocation,
                            const struct file_contents *kernel, const char *directory, struct error *error)
{
    const struct command_option *kernel_option = kernel ? &file_option : nullptr;
    if (kernel && !run_options_validate_file(invocation, kernel, error))
        return false;
    char requested_name[32] = "";
    string_append_format(requested_name, sizeof requested_name, "k%zu.pbk", payload->file_count + 1);
    const char *kernel_name = nullptr;
    if (kernel && !(kernel_name = payload_add_file(payload, requested_name, kernel->bytes, kernel->size, error)))
        return false;
    struct invocation packed = *invocation;
    size_t size = invocation->argument_count * sizeof *invocation->arguments;
    packed.arguments = memcpy(xrealloc(nullptr, size), invocation->arguments, size);
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < packed.argument_count; i++) {
        const struct command_option *option = packed.arguments[i].option;
        if (option->kind == OPTION_FILE && !option->linux_only && option != kernel_option)
            succeeded = pack_file(payload, invocation, &packed.arguments[i], directory, error);
    }
    succeeded = succeeded && pack_command_with_option(payload, &packed, kernel_option, kernel_name, error);
    free(packed.arguments);
    return succeeded;
}

bool pack_command(struct payload *payload, const struct invocation *invocation, struct error *error)
{
    bool needs_compiler = is_compilation_required(invocation);
    struct file_contents kernel = {};
    if (needs_compiler && !compile_kernel(invocation, ".", &kernel, error))
        return false;
    bool packed = pack_invocation(payload, invocation, needs_compiler ? &kernel : nullptr, ".", error);
    free(kernel.bytes);
    return packed;
}

struct plan_packer {
    struct payload *payload;
    const char *directory, *output_path;
    struct plan_error_list *plan_errors;
    bool output_is_input, has_commands;
    struct plan_build_list builds;
};

static bool check_config_file(const char *path, struct error *error)
{
    struct file_contents file;
    bool is_valid = file_read(path, CONFIG_FILE_MAX, &file, error) &&
                    nanobench_check_config_file(path, (const char *)file.bytes, file.size, error);
    free(file.bytes);
    return is_valid;
}

static bool pack_line_command(struct plan_packer *packer, const struct plan_line *line, struct error *error)
{
    const struct invocation *invocation = line->invocation;
    if (invocation->command->run_on_linux &&
        (!invocation->command->run || command_accepts_option(invocation->command, &plan_option)))
        return error_set(error, "'%s' works on the Linux command line, not in a plan", invocation->command->name);
    bool has_files = false;
    for (size_t i = 0; i < invocation->argument_count; i++) {
        const struct option_argument *argument = &invocation->arguments[i];
        if (argument->option->linux_only && string_find_token(argument->option->commands, "*") >= 0)
            return error_set(error, "--%s belongs on the Linux command line, not in a plan", argument->option->name);
        if (argument->option->kind == OPTION_FILE) {
            char *path = resolve_path(packer->directory, argument->string);
            packer->output_is_input |= packer->output_path && is_same_file(path, packer->output_path);
            has_files = true;
            bool is_config = argument->option == &config_option || argument->option == &msr_config_option;
            bool is_valid = !is_config || !packer->plan_errors->is_strict || check_config_file(path, error);
            free(path);
            if (!is_valid)
                return false;
        }
    }
    const struct plan_build *build = plan_builds_find(&packer->builds, line->number);
    if (build && build->error_message)
        return error_set(error, "%s", build->error_message);
    if (has_files || build)
        return pack_invocation(packer->payload, invocation, build ? &build->kernel : nullptr, packer->directory, error);
    payload_add_line(packer->payload, line->text, line->length);
    return true;
}

static void pack_plan_line(void *context, const struct plan_line *line)
{
    struct plan_packer *packer = context;
    struct error error;
    packer->has_commands |= line->invocation || line->error_message;
    if (line->error_message || (line->invocation && !pack_line_command(packer, line, &error))) {
        plan_errors_add(packer->plan_errors, line->number, nullptr,
                        line->error_message ? line->error_message : error.message);
        payload_add_line(packer->payload, "", 0);
    } else if (!line->invocation) {
        payload_add_line(packer->payload, line->text, line->length);
    }
}

bool pack_plan(struct payload *payload, const char *path, const char *output_path, struct plan_error_list *plan_errors,
               struct error *error)
{
    struct file_contents plan;
    if (!file_read(path, PLAN_SIZE_MAX, &plan, error))
        return false;
    /* For a pipe, such as the shell's <(...), relative paths use the working directory. */
    char *path_copy = xstrdup(string_has_prefix(path, "/dev/fd/") || strcmp(path, "/dev/stdin") == 0 ? "-" : path);
    struct plan_packer packer = { .payload = payload,
                                  .directory = dirname(path_copy),
                                  .output_path = output_path,
                                  .plan_errors = plan_errors,
                                  .output_is_input = output_path && is_same_file(path, output_path) };
    bool packed = plan_builds_compile(&packer.builds, &plan, packer.directory, error) &&
                  plan_for_each_line(plan.bytes, plan.size, pack_plan_line, &packer, error);
    plan_builds_free(&packer.builds);
    free(path_copy);
    free(plan.bytes);
    if (!packed)
        return false;
    if (packer.output_is_input)
        return error_set(error, "'%s' is an input, and will not be overwritten", output_path);
    if (!packer.has_commands && strcmp(path, "/dev/null") != 0)
        return error_set(error, "the plan '%s' has no commands; to boot without any, use --plan /dev/null", path);
    if (!payload->plan)
        payload_add_line(payload, "", 0);
    if (payload->plan_size > PLAN_SIZE_MAX) /* Drops the final newline, which packing may have added. */
        payload->plan[--payload->plan_size] = '\0';
    return payload->plan_size <= PLAN_SIZE_MAX ||
           error_set(error, "with the names of its packed files the plan is too large: the limit is 1 MiB");
}

bool pack_efi_application(const struct payload *payload, struct file_contents *efi, struct error *error)
{
    char *path = find_installed_file("pmuboot.efi", error);
    bool succeeded = path && file_read(path, PAYLOAD_SIZE_MAX, efi, error);
    free(path);
    if (succeeded && payload) {
        struct file_contents original = *efi;
        succeeded = embed_payload(&original, payload, efi, error);
        free(original.bytes);
    }
    return succeeded;
}
