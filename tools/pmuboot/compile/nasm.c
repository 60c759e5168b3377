#include "tools/pmuboot/compile/nasm.h"

#include <stdlib.h>
#include <string.h>

#include "lib/text/string_utils.h"
#include "tools/pmuboot/compile/link.h"

static const char *const code_sections[KERNEL_FIELD_COUNT] = {
    [FIELD_BODY] = ".text",
    [FIELD_SETUP] = ".init",
    [FIELD_SETUP_ONCE] = ".init_once",
};

struct nasm_job {
    struct build_context *context;
    const struct nasm_input *assembly;
    struct nasm_source source;
    const char *source_path, *object_path;
    unsigned origin_offset; /* The offset from a 64-byte boundary that .text is assembled for. */
};

static void format_statement_error(const struct nasm_input *assembly, const struct nasm_statement *statement,
                                   const char *message, struct error *description)
{
    error_format_message(description, "%s%s%u: %s, in '%.*s'", assembly->source_name,
                         assembly->is_inline ? ", statement " : ":", statement->number, message,
                         MIN(statement->length, 120), statement->text);
}

/* Rewrites a NASM message to refer to the user's source instead of the preprocessed file. */
static void translate_nasm_message(const struct nasm_job *job, const char *message, struct error *description)
{
    size_t prefix_length = strlen(job->source_path);
    char *rest = nullptr;
    size_t line =
        strncmp(message, job->source_path, prefix_length) == 0 ? strtoul(message + prefix_length + 1, &rest, 10) : 0;
    if (!line) {
        error_format_message(description, "%s: %s", job->assembly->source_name, message);
        return;
    }
    const char *text = rest + strspn(rest, ": ");
    const char *flag = strstr(text, " [-w+");
    if (strstr(text, "-" NASM_SIZE_GUARD_MARKER) || strstr(text, "fatal: " NASM_SIZE_GUARD_MARKER))
        text = "error: the code is past the limit of 16 MiB";
    else if (strstr(text, "label-orphan"))
        text = "error: no such instruction (a label needs a colon)";
    else if (flag)
        rest[flag - rest] = '\0';
    format_statement_error(job->assembly, &job->source.lines[MIN(line, job->source.line_count) - 1], text, description);
}

/* The first error becomes `error`; the other messages go to standard error. */
static void report_nasm_messages(const struct nasm_job *job, const char *messages, struct error *error)
{
    enum { PRINTED_MESSAGES_MAX = 20 };
    error_format_message(error, "%s: NASM failed", job->assembly->source_name);
    bool failed = false;
    struct error previous = { "" };
    char *rest = build_track_memory(job->context, strdup(messages));
    for (unsigned printed_count = 0; rest && *rest && (printed_count < PRINTED_MESSAGES_MAX || !failed);) {
        const char *message = strsep(&rest, "\n");
        struct error description;
        if (strstr(message, ": ... from macro"))
            continue;
        translate_nasm_message(job, message, &description);
        if (strcmp(description.message, previous.message) == 0)
            continue;
        previous = description;
        if (!failed && !strstr(message, ": warning: ")) {
            *error = description;
            failed = true;
        } else if (printed_count++ < PRINTED_MESSAGES_MAX) {
            fprintf(stderr, "%s\n", description.message);
        }
    }
}

/* Only the first pass shows NASM's warnings. */
enum nasm_pass { NASM_PASS_FIRST, NASM_PASS_UNROLLED, NASM_PASS_PROGRAM };

static bool run_nasm(struct nasm_job *job, enum nasm_pass pass, struct elf_object *object, struct error *error)
{
    struct build_context *context = job->context;
    const char *prelude = find_sdk_file(context, "prelude.inc", error);
    const char *text = (const char *)job->source.text.bytes;
    if (pass == NASM_PASS_PROGRAM)
        text = build_printf(context, "%s\npmuboot_entries\n", text);
    if (!prelude || !file_write(job->source_path, text, strlen(text), error))
        return false;

    const char *source_name = job->assembly->source_name;
    const char *slash = strrchr(source_name, '/');
    const char *include_flag =
        build_printf(context, "-I%.*s./", slash ? (int)(slash + 1 - source_name) : 0, source_name);
    const char *origin_flag = build_printf(context, "-DPMUBOOT_ORIGIN=%u", job->origin_offset);
    const char *const argv[] = {
        "nasm", "-f",    "elf64", "-w+error=label-orphan", "-w+error=number-overflow", include_flag, origin_flag,
        "-P",   prelude, "-o",    job->object_path,        job->source_path,           nullptr,
    };
    const char *messages;
    enum build_tool_status status = build_run_tool(context, argv, true, &messages, error);
    if (status == BUILD_TOOL_FAILED || (status == BUILD_TOOL_SUCCEEDED && pass == NASM_PASS_FIRST))
        report_nasm_messages(job, messages, error);
    return status == BUILD_TOOL_SUCCEEDED && elf_object_read_file(object, context, job->object_path, error);
}

/* NASM silently parses the first token of `lokc add [r14], al` as a label. */
static bool check_labels(const struct nasm_job *job, const struct elf_object *object, struct error *error)
{
    for (const struct nasm_statement *line = job->source.lines; line < job->source.lines + job->source.line_count;
         line++) {
        size_t length = line->length ? nasm_get_token_length(line->text) : 0;
        if (!length || line->text[length + strspn(line->text + length, " \t")] == ':')
            continue;
        const Elf64_Sym *symbol =
            elf_find_symbol(object, build_track_memory(job->context, strndup(line->text, length)));
        if (symbol && symbol->st_shndx != SHN_ABS) {
            format_statement_error(job->assembly, line, "error: no such instruction or prefix (a label needs a colon)",
                                   error);
            return false;
        }
    }
    return true;
}

/* `output` is `object` itself or the linked program, from which unreferenced sections were removed. */
static bool check_instructions(const struct nasm_job *job, const struct elf_object *object,
                               const struct elf_object *output, struct error *error)
{
    for (const Elf64_Sym *label = object->symbols; label < object->symbols + object->symbol_count; label++) {
        const char *name = elf_get_symbol_name(object, label);
        if (!string_has_prefix(name, NASM_INSTRUCTION_LABEL) || label->st_shndx >= object->section_count)
            continue;
        const Elf64_Sym *output_label = elf_find_symbol(output, name);
        if (output_label && output_label->st_shndx < output->section_count &&
            output->sections[output_label->st_shndx].sh_flags & SHF_EXECINSTR)
            continue;
        unsigned long number = strtoul(name + strlen(NASM_INSTRUCTION_LABEL), nullptr, 10);
        const struct nasm_statement *line = job->source.lines;
        while (line->number < number && line < job->source.lines + job->source.line_count - 1)
            line++;
        struct error message;
        error_format_message(&message,
                             "error: an instruction in section %.80s would never run: put `section .text` before it",
                             elf_get_section_name(object, &object->sections[label->st_shndx]));
        format_statement_error(job->assembly, line, message.message, error);
        return false;
    }
    return true;
}

/* The engine can align the body to at most 64 bytes, and does not align setup code. Inline setup code has no data, so
 * its alignment is irrelevant. */
static bool can_unroll_code(const struct nasm_job *job, const struct elf_object *object)
{
    for (const Elf64_Shdr *section = object->sections; section < object->sections + object->section_count; section++) {
        bool is_code = false;
        for (size_t field = FIELD_BODY; field <= FIELD_SETUP_ONCE; field++)
            is_code |= section == elf_find_section(object, code_sections[field]);
        bool is_measured = !job->assembly->is_setup && section == elf_find_section(object, ".text");
        uint64_t max_alignment = is_measured ? 64 : job->assembly->is_setup ? UINT64_MAX : 1;
        bool is_unsupported = is_code ? section->sh_addralign > max_alignment : section->sh_flags & SHF_ALLOC;
        if (section->sh_size && (section->sh_type == SHT_RELA || is_unsupported))
            return false;
    }
    return true;
}

static bool build_linked_program(struct nasm_job *job, struct kernel_build *build, struct error *error)
{
    const char *source_name = job->assembly->source_name;
    const char *snapshot = find_sdk_file(job->context, "snapshot.o", error);
    const char *const command[] = { "cc", job->object_path, snapshot, nullptr };
    struct elf_object object, program;
    if (!snapshot || !run_nasm(job, NASM_PASS_PROGRAM, &object, error) ||
        !link_program(job->context, source_name, command, true, &program, error))
        return false;
    build->fields[FIELD_ORIGIN] = build_copy_bytes(job->context, &(uint8_t){ (uint8_t)job->origin_offset }, 1);
    return check_instructions(job, &object, &program, error) &&
           link_fill_kernel_build(job->context, source_name, &program, PROGRAM_ASSEMBLY, build, error);
}

static bool build_unrollable_code(struct nasm_job *job, const struct elf_object *object, struct kernel_build *build,
                                  struct error *error)
{
    for (size_t field = FIELD_BODY; field <= FIELD_SETUP_ONCE; field++) {
        struct byte_span code = elf_get_section_data(object, elf_find_section(object, code_sections[field]));
        if (field == FIELD_BODY)
            code = (struct byte_span){ code.bytes + job->origin_offset, code.size - job->origin_offset };
        if (!validate_code_size(job->assembly->source_name, code.size, error))
            return false;
        if (code.size || field == FIELD_BODY)
            build->fields[field] = code;
    }
    const Elf64_Shdr *text = elf_find_section(object, ".text");
    if (text->sh_addralign > 1)
        build->fields[FIELD_ORIGIN] = build_copy_bytes(job->context, &(uint8_t){ (uint8_t)job->origin_offset }, 1);
    build->fields[FIELD_SYMBOLS] = elf_pack_code_symbols(object, job->context, text, job->origin_offset);
    return check_instructions(job, object, object, error);
}

/* `align` holds in every unrolled copy if the body size is a multiple of the alignment. This is the case when
 * origin_offset equals the offset at which the body ends; the padding then matches that of %rep. */
static bool is_aligned_when_unrolled(const struct nasm_job *job, const struct elf_object *object)
{
    const Elf64_Shdr *text = elf_find_section(object, ".text");
    return job->assembly->executes_once || (text->sh_size - job->origin_offset) % MAX(text->sh_addralign, 1) == 0;
}

static bool assemble_for_unrolling(struct nasm_job *job, struct elf_object *object, struct error *error)
{
    enum { ATTEMPTS_MAX = 3 }; /* Different padding can change the size of a jump. */
    for (unsigned i = 0; i < ATTEMPTS_MAX && !job->assembly->align && !is_aligned_when_unrolled(job, object); i++) {
        const Elf64_Shdr *text = elf_find_section(object, ".text");
        job->origin_offset = (unsigned)(text->sh_size % text->sh_addralign);
        if (!run_nasm(job, NASM_PASS_UNROLLED, object, error))
            return false;
    }
    return true;
}

bool nasm_build_kernel(struct build_context *context, const struct nasm_input *assembly, struct kernel_build *build,
                       struct error *error)
{
    if (memchr(assembly->text.bytes, '\0', assembly->text.size))
        return error_set(error, "%s holds NUL bytes, as UTF-16 does: save it as UTF-8 or ASCII text",
                         assembly->source_name);
    struct nasm_job job = { context,
                            assembly,
                            nasm_preprocess_source(context, assembly),
                            build_make_temp_path(context, "source.asm"),
                            build_make_temp_path(context, "source.o"),
                            assembly->align ? (unsigned)assembly->align->number : 0 };
    struct elf_object object;
    if (!run_nasm(&job, NASM_PASS_FIRST, &object, error) ||
        (assembly->is_inline && !check_labels(&job, &object, error)))
        return false;
    if (!assembly->is_setup && elf_find_section(&object, ".text")->sh_size == job.origin_offset)
        return error_set(error, "%s has no code in section .text, which is the one that is measured",
                         assembly->source_name);
    if (!can_unroll_code(&job, &object))
        return build_linked_program(&job, build, error);
    if (!assemble_for_unrolling(&job, &object, error))
        return false;
    return is_aligned_when_unrolled(&job, &object) ? build_unrollable_code(&job, &object, build, error)
                                                   : build_linked_program(&job, build, error);
}
