#include "tools/pmuboot/compile/nasm_source.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "lib/text/string_utils.h"

#define SIZE_GUARD NASM_SIZE_GUARD_MARKER /* The first size past the limit. */
static_assert(CODE_SIZE_MAX + 1 == 16777217, "NASM_SIZE_GUARD_MARKER must be CODE_SIZE_MAX + 1");

struct nasm_source_writer {
    struct memory_stream text, line_map;
    struct nasm_statement statement;
    unsigned rep_depth;
    bool has_no_exitrep;  /* Without %exitrep, a %rep runs exactly its count. */
    bool is_continuation; /* The last line ended in a backslash. */
    bool is_outside_text; /* The last section directive named another section. */
    bool has_no_imacro;   /* Without %imacro, macro names are case-sensitive, as in %ifmacro. */
};

PRINTF_LIKE(2) static void emit_source_line(struct nasm_source_writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(writer->text.stream, format, arguments);
    va_end(arguments);
    fputc('\n', writer->text.stream);
    fwrite(&writer->statement, sizeof writer->statement, 1, writer->line_map.stream);
}

static bool is_char_in_set(char character, const char *set)
{
    return character && strchr(set, character);
}

static const char *skip_nasm_whitespace(const char *cursor)
{
    return cursor + strspn(cursor, " \t");
}

size_t nasm_get_token_length(const char *source)
{
    size_t length = strspn(source, "%");
    while (isalnum((unsigned char)source[length]) || is_char_in_set(source[length], "_$#@.?"))
        length++;
    return length;
}

static bool starts_with_token(const char *source, const char *token)
{
    return string_has_prefix(source, token) && nasm_get_token_length(source) == strlen(token);
}

/* Skips one character, or a whole quoted string. */
static const char *skip_char_or_string(const char *cursor, const char *end)
{
    if (!is_char_in_set(*cursor, "'\"`"))
        return cursor + 1;
    for (const char *close = cursor + 1; close < end; close += *cursor == '`' && *close == '\\' ? 2 : 1)
        if (*close == *cursor)
            return close + 1;
    return end;
}

static const char *skip_operand(const char *cursor)
{
    const char *end = cursor + strlen(cursor);
    cursor += strspn(cursor, "+-~! \t");
    if (is_char_in_set(*cursor, "'\"`"))
        return skip_char_or_string(cursor, end);
    cursor += nasm_get_token_length(cursor);
    for (int depth = 0; cursor < end && (depth || *cursor == '('); cursor = skip_char_or_string(cursor, end))
        depth += (*cursor == '(') - (*cursor == ')');
    return cursor;
}

static const char *skip_expression(const char *cursor)
{
    for (;;) {
        const char *end = skip_operand(cursor);
        cursor = skip_nasm_whitespace(end);
        bool modulo = *cursor == '%' && cursor[nasm_get_token_length(cursor) - 1] == '%';
        if (!modulo && !is_char_in_set(*cursor, "+-*/&|^<>=!?:"))
            return end;
        cursor += modulo ? nasm_get_token_length(cursor) : 1 + strspn(cursor + 1, "/&|^<>=");
    }
}

/* Splits `times` into one copy, which gives the size, and the remaining copies, which fail if they exceed the limit. */
static bool emit_times_guard(struct nasm_source_writer *writer, const char *line)
{
    const char *label_end = line + nasm_get_token_length(line);
    const char *colon = skip_nasm_whitespace(label_end);
    bool labelled = !starts_with_token(line, "times");
    const char *times = labelled ? skip_nasm_whitespace(colon + (*colon == ':')) : line;
    if (!starts_with_token(times, "times") || (*line == '%' && *colon != ':'))
        return false;
    const char *count = times + strlen("times");
    const char *rest = skip_expression(count);
    int length = (int)(rest - count);
    if (!nasm_get_token_length(skip_nasm_whitespace(rest)))
        return false;

    if (labelled)
        emit_source_line(writer, "%.*s:", (int)(label_end - line), line);
    emit_source_line(writer, "%%define pmuboot_count (%.*s)", length, count);
    if (strchr(count, '$')) { /* `$` would have a different value on a second line. */
        emit_source_line(writer, "times (pmuboot_count >= " SIZE_GUARD " ? -" SIZE_GUARD " : pmuboot_count) %s", rest);
        return true;
    }
    emit_source_line(writer, "%%assign pmuboot_start $ - $$");
    emit_source_line(writer, "times (pmuboot_count > 0) %s", rest);
    emit_source_line(writer,
                     "times (pmuboot_count >= " SIZE_GUARD
                     " || pmuboot_start + pmuboot_count * ($ - $$ - pmuboot_start) >= " SIZE_GUARD " ? -" SIZE_GUARD
                     " : pmuboot_count - (pmuboot_count > 0)) %s",
                     rest);
    return true;
}

/* NASM limits each %rep, but not the product of nested ones. */
static void emit_rep_guard(struct nasm_source_writer *writer, const char *line)
{
    if (starts_with_token(line, "%endrep") && writer->rep_depth)
        writer->rep_depth--;
    if (!starts_with_token(line, "%rep"))
        return;
    unsigned depth = ++writer->rep_depth;
    const char *count = line + strlen("%rep");
    emit_source_line(writer, "%%assign pmuboot_iterations%u pmuboot_iterations%u * (%.*s)", depth, depth - 1,
                     (int)strcspn(count, ";"), count);
    emit_source_line(writer, "%%if pmuboot_iterations%u >= " SIZE_GUARD, depth);
    emit_source_line(writer, "%%fatal " SIZE_GUARD);
    emit_source_line(writer, "%%endif");
}

/* `align N` and `db N dup (0)` can also exceed the size limit. */
static void emit_fill_guard(struct nasm_source_writer *writer, const char *line)
{
    char *rest;
    bool exceeds_limit = strtoll(line + nasm_get_token_length(line), &rest, 0) > (long long)CODE_SIZE_MAX;
    if (exceeds_limit && (starts_with_token(line, "align") || starts_with_token(skip_nasm_whitespace(rest), "dup")))
        emit_source_line(writer, "%%fatal " SIZE_GUARD);
}

/* Tracks the current section. The prelude already declares the code sections, so NASM would ignore `align=N` on them;
 * it is converted to an `align` directive. Returns whether the line was emitted. */
static bool emit_section_directive(struct nasm_source_writer *writer, const char *line)
{
    const char *directive = skip_nasm_whitespace(line + (*line == '['));
    if (!starts_with_token(directive, "section") && !starts_with_token(directive, "segment"))
        return false;
    const char *name = skip_nasm_whitespace(directive + nasm_get_token_length(directive));
    const char *attribute = strcasestr(name, "align=");
    writer->is_outside_text = !starts_with_token(name, ".text");
    if (!attribute || attribute > name + strcspn(name, ";") ||
        (writer->is_outside_text && !starts_with_token(name, ".init") && !starts_with_token(name, ".init_once")))
        return false;
    const char *value = attribute + strlen("align=");
    emit_source_line(writer, "section %.*s", (int)nasm_get_token_length(name), name);
    emit_source_line(writer, "align %.*s", (int)nasm_get_token_length(value), value);
    return true;
}

static bool can_be_mnemonic(const char *source)
{
    char token[16];
    (void)snprintf(token, sizeof token, "%.*s", (int)nasm_get_token_length(source), source);
    const char *pseudo_instructions =
        "db dw dd dq dt do dy dz resb resw resd resq rest reso resy resz equ incbin times";
    return *source != '%' && (!*token || string_find_token(pseudo_instructions, token) < 0);
}

/* NASM's own macros, such as `align`, may be in any letter case, but %ifmacro finds them only in lower case. */
static void emit_macro_test(struct nasm_source_writer *writer, const char *name, int length)
{
    char lower_case[16] = "";
    for (int i = 0; i < MIN(length, (int)sizeof lower_case - 1); i++)
        lower_case[i] = (char)tolower((unsigned char)name[i]);
    emit_source_line(writer, "%%elifmacro %.*s", length, name);
    emit_source_line(writer, "%%elifmacro %s", lower_case);
}

/* Emits NASM_INSTRUCTION_LABEL if the statement is an instruction. Its first token may be a label without a colon, and
 * only the preprocessor can tell whether a token is a macro. */
static void emit_instruction_label(struct nasm_source_writer *writer, const char *line)
{
    const char *after_label = skip_nasm_whitespace(line + nasm_get_token_length(line));
    const char *first = *after_label == ':' ? skip_nasm_whitespace(after_label + 1) : line;
    if (starts_with_token(first, "times"))
        first = skip_nasm_whitespace(skip_expression(first + strlen("times")));
    int first_length = (int)nasm_get_token_length(first);
    const char *second = skip_nasm_whitespace(first + first_length);
    if (!isalpha((unsigned char)*first) || !can_be_mnemonic(first) || !can_be_mnemonic(second))
        return;
    bool second_is_name = isalpha((unsigned char)*second) || is_char_in_set(*second, "_.");
    int second_length = second_is_name ? (int)nasm_get_token_length(second) : first_length;
    second = second_is_name ? second : first;
    unsigned number = writer->statement.number;
    emit_source_line(writer, "%%if 0");
    emit_macro_test(writer, first, first_length);
    emit_macro_test(writer, second, second_length);
    emit_source_line(writer, "%%elifndef %.*s %.*s pmuboot_labelled_%u", first_length, first, second_length, second,
                     number);
    emit_source_line(writer, "%%define pmuboot_labelled_%u", number);
    emit_source_line(writer, NASM_INSTRUCTION_LABEL "%u:", number);
    emit_source_line(writer, "%%endif");
}

static void emit_statement(struct nasm_source_writer *writer, const char *source, size_t length, unsigned number)
{
    while (length && char_is_whitespace(*source))
        source++, length--;
    writer->statement = (struct nasm_statement){ source, (int)length, number };
    char *line = check_allocation(strndup(source, length));
    bool is_complete = !writer->is_continuation && length && source[length - 1] != '\\';
    writer->is_continuation = length && source[length - 1] == '\\';
    if (is_complete)
        emit_fill_guard(writer, line);
    if (is_complete && writer->has_no_exitrep)
        emit_rep_guard(writer, line);
    if (is_complete && writer->is_outside_text && writer->has_no_imacro)
        emit_instruction_label(writer, line);
    if (!is_complete || !(emit_section_directive(writer, line) || emit_times_guard(writer, line)))
        emit_source_line(writer, "%.*s", (int)length, source);
    free(line);
}

struct nasm_source nasm_preprocess_source(struct build_context *context, const struct nasm_input *assembly)
{
    const char *source = (const char *)assembly->text.bytes;
    struct nasm_source_writer writer = { .has_no_exitrep = !strcasestr(source, "%exitrep"),
                                         .has_no_imacro = !strcasestr(source, "%imacro") };
    memory_stream_open(&writer.text);
    memory_stream_open(&writer.line_map);
    emit_source_line(&writer, "%%assign pmuboot_iterations0 1");
    unsigned number = 0;
    for (struct line_reader line = create_line_reader(assembly->text.bytes, assembly->text.size);
         line_reader_read_line(&line);) {
        const char *start = line.text;
        const char *end = line.text + line.length;
        for (const char *cursor = start; assembly->is_inline && cursor < end;
             cursor = skip_char_or_string(cursor, end)) {
            if (*cursor == ';') {
                emit_statement(&writer, start, (size_t)(cursor - start), ++number);
                start = cursor + 1;
            }
        }
        emit_statement(&writer, start, (size_t)(end - start), ++number);
    }
    struct byte_span lines = memory_stream_close(&writer.line_map, context);
    return (struct nasm_source){ memory_stream_close(&writer.text, context), (const void *)lines.bytes,
                                 lines.size / sizeof(struct nasm_statement) };
}
