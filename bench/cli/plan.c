#include "bench/cli/plan.h"

#include <stdlib.h>
#include <string.h>

#include "bench/cli/command.h"
#include "bench/platform/platform.h"
#include "bench/session/msr_overrides.h"
#include "lib/text/utf16.h"

/* Identifies the default plan also after the Linux command has rewritten its other lines for a backend. */
#define DEFAULT_FIRST_LINE "info # The default plan\n"

const char plan_default[] = DEFAULT_FIRST_LINE "cpuid\nselftest\nrun quick\n";

bool plan_open(struct plan_reader *reader, const void *bytes, size_t size, struct error *error)
{
    *reader = (struct plan_reader){};
    if (size > PLAN_SIZE_MAX)
        return error_set(error, "the plan has %zu bytes; the limit is 1 MiB", size);
    bool big_endian = size >= 2 && memcmp(bytes, "\xfe\xff", 2) == 0;
    if (big_endian || (size >= 2 && memcmp(bytes, "\xff\xfe", 2) == 0)) {
        if (size % 2)
            return error_set(error, "the plan begins as UTF-16 but has an odd length: save it as UTF-8 or ASCII text");
        bytes = reader->converted = convert_utf16_to_utf8(bytes, size / 2, big_endian, &size);
        if (!bytes)
            return error_set(error, "out of memory");
    }
    /* Only the first bytes identify the encoding. A later NUL is an error of its own line. */
    if (memchr(bytes, '\0', MIN(size, 4))) {
        plan_close(reader);
        return error_set(error, "the plan holds NUL bytes, as UTF-16 and UTF-32 do: save it as UTF-8 or ASCII text");
    }
    reader->line = create_line_reader(bytes, size);
    return true;
}

void plan_close(struct plan_reader *reader)
{
    free(reader->converted);
    reader->converted = nullptr;
}

bool plan_split_line(const char *line, size_t length, struct token_list *tokens, struct error *error)
{
    if (length > PLAN_LINE_MAX)
        return error_set(error, "the line has %zu bytes; the limit is 64 KiB", length);
    return tokenize_line(tokens, line, length, error);
}

static bool execute_command(struct session *session, const struct token_list *tokens, struct error *error)
{
    struct invocation invocation;
    if (!invocation_parse(&invocation, tokens->items, tokens->count, error))
        return false;
    const struct command *command = invocation.command;
    bool ok = command->run ? command->run(session, &invocation, error)
                           : error_set(error, "'%s' works on the Linux command line, not in a plan", command->name);
    invocation_free(&invocation);
    return ok;
}

/* Returns false if the line has only whitespace or a comment. */
static bool execute_line(struct session *session, const char *line, size_t length)
{
    struct error error;
    struct token_list tokens = {};
    bool tokenized = plan_split_line(line, length, &tokens, &error);
    bool is_empty = tokenized && !tokens.count;
    if (!is_empty && !(tokenized && execute_command(session, &tokens, &error)))
        log_error(&session->log, nullptr, "%s", error.message);
    /* A command that only ends the session does not make a plan one of several commands. */
    session->log.command_count += !is_empty && session->next_action == SESSION_CONTINUE;
    free_token_list(&tokens);
    return !is_empty;
}

static bool report_cancellation(struct session *session)
{
    if (session->next_action != SESSION_CONTINUE || !platform_is_cancelled())
        return false;
    log_error(&session->log, nullptr, "stopped by the user");
    return true;
}

static void log_default_plan(struct log *log)
{
    struct record record;
    init_record(&record, "plan");
    record_add_boolean(&record, "default", true);
    log_write(log, &record);
    log->is_default_plan = true;
}

void plan_run(struct session *session, const char *bytes, size_t size)
{
    struct error error;
    struct plan_reader reader;
    if (size >= sizeof DEFAULT_FIRST_LINE && memcmp(bytes, DEFAULT_FIRST_LINE, sizeof DEFAULT_FIRST_LINE - 1) == 0)
        log_default_plan(&session->log);
    if (plan_open(&reader, bytes, size, &error)) {
        while (session->next_action == SESSION_CONTINUE && line_reader_read_line(&reader.line)) {
            session->log.plan_line = reader.line.line_number;
            if (execute_line(session, reader.line.text, reader.line.length) && report_cancellation(session))
                break;
        }
        session->log.plan_line = 0;
        if (!session->log.command_count && session->next_action == SESSION_CONTINUE)
            log_note(&session->log, "the plan has no commands");
        msr_overrides_restore(session, 0);
        plan_close(&reader);
    } else {
        log_error(&session->log, nullptr, "%s", error.message);
    }
    log_end(&session->log);
}

void plan_run_prompt_line(struct session *session, const char *line, size_t length)
{
    if (execute_line(session, line, length)) {
        (void)report_cancellation(session);
        log_end(&session->log);
    }
}
