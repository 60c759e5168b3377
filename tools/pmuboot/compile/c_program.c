#include "tools/pmuboot/compile/c_program.h"

#include <string.h>

#include "lib/formats/mailbox.h"
#include "lib/text/tokenizer.h"
#include "tools/pmuboot/compile/link.h"

static bool append_tokens(struct string_vector *argv, const char *line, struct error *error)
{
    struct token_list tokens;
    if (!tokenize_line(&tokens, line, strlen(line), error))
        return false;
    for (size_t i = 0; i < tokens.count; i++)
        string_vector_append(argv, "%s", tokens.items[i]);
    free_token_list(&tokens);
    return true;
}

static const char *get_option_or_env(const char *option, const char *variable, const char *default_value)
{
    return !option ? get_env_or_default(variable, default_value) : *option ? option : default_value;
}

static bool append_compiler(struct string_vector *argv, const struct c_source *source, struct error *error)
{
    return append_tokens(argv, get_option_or_env(source->compiler, "CC", "cc"), error);
}

static bool append_flags(struct string_vector *argv, const struct c_source *source, struct error *error)
{
    return append_tokens(argv, "-O2 -fno-math-errno -fcf-protection=none", error) &&
           append_tokens(argv, get_option_or_env(source->flags, "CFLAGS", ""), error) &&
           /* These follow the user's flags, so they take precedence. */
           append_tokens(argv, "-fPIE -fno-stack-protector -U_FORTIFY_SOURCE", error);
}

/* The flags include those in the compiler's command, as in CC='gcc -m64', and none of pmuboot's own paths. */
static bool describe_compiler(struct build_context *context, const struct c_source *source, struct kernel_build *build,
                              struct error *error)
{
    struct string_vector argv = {};
    bool is_valid = append_compiler(&argv, source, error) && append_tokens(&argv, "--version", error);
    if (is_valid)
        build_set_compiler_version(context, (const char *const *)argv.items, build);
    string_vector_free(&argv);
    is_valid = is_valid && append_compiler(&argv, source, error) && append_flags(&argv, source, error);
    const char *flags = "";
    for (size_t i = 0; i < argv.count; i++)
        if (*flags || *argv.items[i] == '-')
            flags = build_printf(context, strchr(argv.items[i], ' ') ? "%s%s'%s'" : "%s%s%s", flags, *flags ? " " : "",
                                 argv.items[i]);
    build->fields[FIELD_COMPILER_FLAGS] = (struct byte_span){ (const uint8_t *)flags, strlen(flags) + 1 };
    string_vector_free(&argv);
    return is_valid;
}

/* Emits markers only for `region`, or none for nullptr, so that markers do not perturb other measurements. */
static bool compile_c_source(struct build_context *context, const struct c_source *source, const char *region,
                             struct elf_object *program, struct error *error)
{
    const char *headers = find_sdk_file(context, "include", error);
    const char *runtime = find_sdk_file(context, "runtime.o", error);
    const char *libpfc = find_sdk_file(context, "libpfc.a", error);
    if (!headers || !runtime || !libpfc)
        return false;
    struct string_vector argv = {};
    bool built = append_compiler(&argv, source, error) && append_flags(&argv, source, error) &&
                 append_tokens(&argv, "-x c", error);
    string_vector_append(&argv, "-I%s", headers);
    string_vector_append(&argv, "-DPMUBOOT_MEASURED_REGION=\"%s\"", region ? region : "");
    string_vector_append(&argv, "%s%s", source->path[0] == '-' ? "./" : "", source->path);
    string_vector_append_all(&argv, (const char *[]){ "-x", "none", runtime, libpfc, nullptr });
    built = built &&
            link_program(context, source->path, (const char *const *)argv.items, region != nullptr, program, error);
    string_vector_free(&argv);
    return built;
}

/* The runtime aliases each entry point that the user does not define to the stub pmuboot_nothing. */
static const Elf64_Sym *find_user_symbol(const struct elf_object *program, const char *name)
{
    const Elf64_Sym *symbol = elf_find_symbol(program, name);
    const Elf64_Sym *stub = elf_find_symbol(program, "pmuboot_nothing");
    return symbol && stub && symbol->st_value != stub->st_value ? symbol : nullptr;
}

static bool classify_program(const char *path, const struct elf_object *program, enum program_kind *kind,
                             struct error *error)
{
    bool has_kernel = find_user_symbol(program, "pmuboot_kernel");
    bool has_libpfc = find_user_symbol(program, "pfc_offsets");
    if (!program->symbol_count)
        return error_set(error, "%s was stripped of its symbols: leave out -s", path);
    if (!has_kernel && !find_user_symbol(program, "main"))
        return error_set(error, "%s has neither PMUBOOT_KERNEL nor main", path);
    if (has_libpfc && (has_kernel || elf_find_section(program, ".pmuboot.regions")))
        return error_set(
            error, "%s sets up counters with libpfc, so it cannot have a kernel or regions of pmuboot.h too", path);
    *kind = has_libpfc ? PROGRAM_LIBPFC : has_kernel ? PROGRAM_KERNEL : PROGRAM_MAIN;
    return true;
}

/* Each marker stores its region's name in .pmuboot.regions, prefixed with '<' (begin) or '>' (end). */
static bool find_regions(const char *path, const struct elf_object *program, const char *names[C_REGIONS_MAX],
                         size_t *count, struct error *error)
{
    enum { HAS_BEGIN = 1, HAS_END = 2 };
    unsigned marker_flags[C_REGIONS_MAX] = {};
    struct byte_span markers = elf_get_section_data(program, elf_find_section(program, ".pmuboot.regions"));
    for (size_t offset = 0; offset + 1 < markers.size; offset += strlen((const char *)markers.bytes + offset) + 1) {
        const char *name = (const char *)markers.bytes + offset + 1;
        size_t i = 0;
        while (i < *count && strcmp(names[i], name) != 0)
            i++;
        if (i == C_REGIONS_MAX)
            return error_set(error, "%s has too many regions: the limit is %d", path, C_REGIONS_MAX);
        names[i] = name;
        marker_flags[i] |= name[-1] == '<' ? HAS_BEGIN : HAS_END;
        *count = MAX(*count, i + 1);
    }
    for (size_t i = 0; i < *count; i++)
        if (marker_flags[i] != (HAS_BEGIN | HAS_END))
            return error_set(error, "%s: the region '%s' has no PMUBOOT_%s", path, names[i],
                             marker_flags[i] == HAS_BEGIN ? "END" : "BEGIN");
    return true;
}

static bool pack_arguments(struct build_context *context, const struct c_source *source, struct byte_span *packed,
                           struct error *error)
{
    struct string_vector argv = {};
    string_vector_append(&argv, "%s", basename(source->path));
    bool valid = !source->arguments || append_tokens(&argv, source->arguments, error);
    struct memory_stream field;
    memory_stream_open(&field);
    for (size_t i = 0; i < argv.count; i++)
        fprintf(field.stream, "%s%c", argv.items[i], '\0');
    *packed = memory_stream_close(&field, context);
    string_vector_free(&argv);
    return valid &&
           (packed->size <= MAILBOX_ARGUMENTS_SIZE || error_set(error, "--arguments is too long: the limit is 4 KiB"));
}

bool build_c_program(struct build_context *context, const struct c_source *source,
                     struct kernel_build builds[1 + C_REGIONS_MAX], size_t *count, struct error *error)
{
    struct elf_object program;
    enum program_kind kind;
    const char *regions[C_REGIONS_MAX];
    size_t region_count = 0;
    struct byte_span arguments;
    if (!pack_arguments(context, source, &arguments, error) ||
        !compile_c_source(context, source, nullptr, &program, error) ||
        !classify_program(source->path, &program, &kind, error) ||
        !find_regions(source->path, &program, regions, &region_count, error) ||
        !describe_compiler(context, source, builds, error))
        return false;
    if (source->arguments && kind == PROGRAM_KERNEL)
        return error_set(error, "--arguments are for main, and %s has a PMUBOOT_KERNEL", source->path);
    struct byte_span name = elf_get_section_data(&program, elf_find_section(&program, ".pmuboot.name"));

    *count = 1 + region_count;
    for (size_t i = 0; i < *count; i++) {
        if (i && !compile_c_source(context, source, regions[i - 1], &program, error))
            return false;
        builds[i].fields[FIELD_NAME] = name;
        builds[i].fields[FIELD_COMPILER] = builds->fields[FIELD_COMPILER];
        builds[i].fields[FIELD_COMPILER_FLAGS] = builds->fields[FIELD_COMPILER_FLAGS];
        builds[i].fields[FIELD_ARGUMENTS] = arguments;
        if (i)
            builds[i].fields[FIELD_REGION] = build_copy_bytes(context, regions[i - 1], strlen(regions[i - 1]) + 1);
        if (!link_fill_kernel_build(context, source->path, &program, kind, &builds[i], error))
            return false;
    }
    return true;
}
