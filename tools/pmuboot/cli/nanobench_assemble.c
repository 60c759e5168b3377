#include "tools/pmuboot/cli/nanobench_assemble.h"

#include "tools/pmuboot/compile/nanobench_shorthand.h"

/* Enough NOPs after a fence to fill the queues behind the decoders, and then to leave the decoders idle. */
static const char frontend_drain_source[] = "lfence; 189*||1|; 64*||15|";

static bool run_binutils_tool(struct build_context *context, const char *const *argv, const char *flag_name,
                              struct error *error)
{
    const char *messages;
    enum build_tool_status status = build_run_tool(context, argv, true, &messages, error);
    if (status != BUILD_TOOL_FAILED)
        return status == BUILD_TOOL_SUCCEEDED;
    (void)fputs(messages, stderr);
    return error_set(error, "-%s does not assemble", flag_name);
}

static bool assemble_gas_source(struct build_context *context, const char *flag_name, const char *assembly,
                                struct byte_span *code, struct error *error)
{
    struct memory_stream source;
    memory_stream_open(&source);
    fprintf(source.stream, ".intel_syntax noprefix\n# 1 \"-%s\"\n", flag_name);
    bool expanded = nanobench_expand_shorthand(assembly, source.stream, error);
    fputc('\n', source.stream);
    struct byte_span expanded_source = memory_stream_close(&source, context);

    const char *input = build_make_temp_path(context, "code.s"), *object = build_make_temp_path(context, "code.o");
    const char *binary = build_make_temp_path(context, "code.bin");
    /* Links instead of copying the section, so that an undefined symbol is an error and not address 0. */
    return expanded && file_write(input, expanded_source.bytes, expanded_source.size, error) &&
           run_binutils_tool(context,
                             (const char *[]){ "as", "--64", "-mx86-used-note=no", "-o", object, input, nullptr },
                             flag_name, error) &&
           run_binutils_tool(
               context,
               (const char *[]){ "ld", "--oformat", "binary", "-Ttext", "0", "-e", "0", "-o", binary, object, nullptr },
               flag_name, error) &&
           build_read_file(context, binary, CODE_SIZE_MAX, code, error);
}

const char *nanobench_build_kernel(struct build_context *context, const struct nanobench_flags *flags,
                                   struct error *error)
{
    static const uint8_t nop = 0x90;
    struct kernel_build build = { .fields[FIELD_NAME] = { (const uint8_t *)"nanobench", sizeof "nanobench" },
                                  .fields[FIELD_BODY] = { &nop, 0 } };
    for (enum nanobench_flag flag = FLAG_ASM; flag < FLAG_CODE; flag++) {
        struct byte_span *code = &build.fields[FIELD_BODY + (int)flag];
        const char *assembly = flags->strings[flag], *path = flags->strings[FLAG_CODE + flag];
        if ((assembly && !assemble_gas_source(context, nanobench_get_flag_name(flag), assembly, code, error)) ||
            (path && !build_read_file(context, path, CODE_SIZE_MAX, code, error)))
            return nullptr;
    }
    /* Any setup code makes RAX, RCX and RDX start at 0, as nanoBench scripts expect. */
    if (!build.fields[FIELD_SETUP].size)
        build.fields[FIELD_SETUP] = (struct byte_span){ &nop, sizeof nop };
    if (flags->strings[FLAG_DF]) {
        struct byte_span *late_setup = &build.fields[FIELD_LATE_SETUP], *drain_code = &build.fields[FIELD_FINISH];
        if (!assemble_gas_source(context, nanobench_get_flag_name(FLAG_DF), frontend_drain_source, drain_code, error))
            return nullptr;
        *late_setup =
            late_setup->size
                ? build_concatenate(context, build_concatenate(context, *drain_code, *late_setup), *drain_code)
                : *drain_code;
    }
    uint8_t *bytes;
    size_t size;
    if (!serialize_kernel_file(&build, 1, &bytes, &size, error))
        return nullptr;
    const char *path = build_make_temp_path(context, "nanobench.bin");
    return file_write(path, build_track_memory(context, bytes), size, error) ? path : nullptr;
}
