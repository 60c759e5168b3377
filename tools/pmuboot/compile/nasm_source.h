/* Preprocesses the user's assembly for NASM: one statement per line, and a size guard on each repetition, because NASM
 * would take minutes to assemble code far above CODE_SIZE_MAX. */
#pragma once

#include "bench/cli/command.h"
#include "tools/pmuboot/compile/build_context.h"

/* Appears in NASM's message when a size guard fails. */
#define NASM_SIZE_GUARD_MARKER "16777217"

/* Label prefix for an instruction outside .text; the statement number follows. */
#define NASM_INSTRUCTION_LABEL "..@pmuboot_instruction_"

struct nasm_input {
    const char *source_name; /* "--asm", or the name of the file. */
    struct byte_span text;
    bool is_inline;                      /* A semicolon separates statements; in a file it starts a comment. */
    bool is_setup;                       /* Setup code may be empty, and its address is unknown. */
    bool executes_once;                  /* Runs once per sample, so it is not unrolled. */
    const struct option_argument *align; /* --align, or nullptr. */
};

struct nasm_statement {
    const char *text; /* Not terminated. */
    int length;
    unsigned number; /* The line number, or the statement number if inline. */
};

struct nasm_source {
    struct byte_span text;
    const struct nasm_statement *lines; /* The source statement of each line of `text`. */
    size_t line_count;
};

struct nasm_source nasm_preprocess_source(struct build_context *context, const struct nasm_input *assembly);

/* The length of the name, number or directive that `source` starts with. */
size_t nasm_get_token_length(const char *source);
