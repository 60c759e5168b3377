/* The `report` and `compare` commands. */
#include "lib/text/number.h"
#include "tools/pmuboot/os/print_error.h"
#include "tools/pmuboot/report/report.h"

OPTION(fail_above_option, .name = "fail-above", .commands = "compare", .kind = OPTION_STRING, .value_syntax = "PERCENT",
       .linux_only = true,
       .help = "exit with 1 if a result moved, up or down, by more than this; 3 if too noisy to tell");

static int run_report(const struct invocation *invocation)
{
    return report_log_files((const char *const *)invocation->operands, invocation->operand_count,
                            (enum report_format)option_get_number(invocation, &format_option, REPORT_TABLE));
}

static int run_compare(const struct invocation *invocation)
{
    const char *value = option_get_string(invocation, &fail_above_option), *suffix = value;
    double limit_percent = -1; /* No limit. */
    if (value && (!number_scan_real(&suffix, &limit_percent) || limit_percent < 0 || suffix[*suffix == '%']))
        exit_with_error("--fail-above takes a percentage such as 2.5, not '%.80s'", value);
    return compare_logs(invocation->operands[0], invocation->operands[1], limit_percent,
                        (enum report_format)option_get_number(invocation, &format_option, REPORT_TABLE));
}

COMMAND(report_command, .name = "report", .operands = "LOG...", .operand_count_min = 1, .operand_count_max = SIZE_MAX,
        .summary = "show serial captures or logs from the stick; - is standard input",
        .example = "report serial.log\nreport serial.log --format html\nreport lab/*.log", .run_on_linux = run_report);

COMMAND(compare_command, .name = "compare", .operands = "OLD NEW", .operand_count_min = 2, .operand_count_max = 2,
        .summary = "show the results and checks that changed between two logs",
        .example = "compare old.log new.log\ncompare old.log new.log --fail-above 2", .run_on_linux = run_compare);
