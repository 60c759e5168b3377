/* A plan is a script with one command per line. */
#pragma once

#include "bench/session/session.h"
#include "lib/text/string_utils.h"
#include "lib/text/tokenizer.h"

#define PLAN_FILE_NAME "pmuboot.plan"
#define PLAN_SIZE_MAX  MIB
#define PLAN_LINE_MAX  (64 * KIB)

extern const char plan_default[];

/* Reads a plan in UTF-8 or UTF-16: call line_reader_read_line(&reader.line), then plan_split_line. */
struct plan_reader {
    struct line_reader line;
    char *converted;
};

/* Fails if `size` exceeds PLAN_SIZE_MAX or the encoding is unsupported. Call plan_close after a success. */
[[nodiscard]] bool plan_open(struct plan_reader *reader, const void *bytes, size_t size, struct error *error);
void plan_close(struct plan_reader *reader);

/* A blank line or a comment has no tokens. Call free_token_list after a success. */
[[nodiscard]] bool plan_split_line(const char *line, size_t length, struct token_list *tokens, struct error *error);

/* Runs each line, logging a failure with its line number and continuing. Ends with an `end` record. */
void plan_run(struct session *session, const char *bytes, size_t size);

/* Runs a line from the prompt. Logs an `end` record if the line has a command. */
void plan_run_prompt_line(struct session *session, const char *line, size_t length);
