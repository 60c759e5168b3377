#include "tools/pmuboot/cli/usage.h"

#include <stdio.h>
#include <string.h>

#include "bench/cli/help.h"
#include "bench/platform/platform.h"
#include "lib/text/string_utils.h"
#include "tools/pmuboot/os/print_error.h"

static void print_help_section(const char *heading, const char *body)
{
    printf("\n%s:\n", heading);
    for (struct line_reader line = create_line_reader(body, strlen(body)); line_reader_read_line(&line);)
        printf("  %.*s\n", (int)line.length, line.text);
}

int print_usage(const char *topic)
{
    static const struct help_style style = { .program = "pmuboot ", .print = platform_print_string };
    struct error error;
    if (!topic)
        platform_print_string("pmuboot: " USAGE_PURPOSE "\n\n"
                              "Usage: pmuboot COMMAND [OPTION...]\n"
                              "       pmuboot --plan FILE [OPTION...]\n"
                              "       pmuboot --help | --version\n\n"
                              "Commands:\n");
    if (!help_print(&style, topic, &error))
        exit_with_error("%s", error.message);
    if (!topic) {
        print_help_section("Examples", USAGE_EXAMPLES);
        print_help_section("Exit status", USAGE_EXIT_STATUSES);
    }
    return STATUS_OK;
}
