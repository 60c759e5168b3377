#include <stdlib.h>

#include "bench/cli/control_options.h"
#include "bench/selftest/runner.h"
#include "bench/selftest/selection.h"

OPTION(selftest_expect_option, .name = "expect", .commands = "selftest", .kind = OPTION_FILE, .value_syntax = "FILE",
       .max = KNOWN_FAILURES_FILE_MAX,
       .help = "Known failures, one check per line: they do not fail the run, but an unexpected pass does");
OPTION(selftest_verbose_option, .name = "verbose", .commands = "selftest", .kind = OPTION_FLAG,
       .help = "Give each check a record for each core and counter, named CHECK/COUNTER");

static bool read_known_failures(const char *name, struct known_failures *known_failures, struct error *error)
{
    struct file_contents file;
    struct error cause;
    if (!platform_read_file(name, KNOWN_FAILURES_FILE_MAX, &file, error))
        return false;
    bool ok = known_failures_parse(known_failures, file.bytes, file.size, &cause);
    free(file.bytes);
    return ok || error_set(error, "%.80s: %.420s", name, cause.message);
}

static bool run_selftest_on_cpus(struct session *session, const struct invocation *invocation,
                                 const struct cpu_list *list, struct error *error)
{
    struct known_failures known_failures = {};
    const char *file = option_get_string(invocation, &selftest_expect_option);
    if (file && !read_known_failures(file, &known_failures, error))
        return false;
    struct selftest_log log = { .log = &session->log,
                                .known_failures = &known_failures,
                                .verbose = option_is_given(invocation, &selftest_verbose_option) };
    bool ok = selftest_run(session, invocation, list, log, error);
    if (ok)
        selftest_log_unexpected_passes(&session->log, &known_failures);
    known_failures_free(&known_failures);
    return ok;
}

static bool execute_selftest(struct session *session, const struct invocation *invocation, struct error *error)
{
    return run_with_controls(session, invocation, run_selftest_on_cpus, error);
}

static bool validate_selftest(const struct invocation *invocation, struct error *error)
{
    return selftest_validate_patterns(invocation, error) && control_validate_options(invocation, error);
}

COMMAND(selftest_command, .name = "selftest", .operands = "[CHECK...]", .operand_count_max = SIZE_MAX,
        .summary = "Check whether the counters can be trusted",
        .example = "selftest\nselftest --verbose\nselftest 'exact-*' no-creep", .validate = validate_selftest,
        .run = execute_selftest);
