#include "tools/pmuboot/report/html_failures.h"

#include <stdlib.h>

#include "tools/pmuboot/os/memory.h"
#include "tools/pmuboot/os/spool.h"
#include "tools/pmuboot/report/escape.h"

enum { EXPANDED_FAILURES_MAX = 12 };

void failure_list_add_record(struct failure_list *failures, const struct record *record)
{
    const char *cause = record_get_or_default(record, "message", "A value is outside its expected range");
    const char *separator = strstr(cause, ": ");
    /* A check's message begins with the failed case, as in "exact-loads/general0: ". */
    if (record_has_type(record, "check") && separator && !memchr(cause, ' ', (size_t)(separator - cause)))
        cause = separator + strlen(": ");
    size_t index = 0;
    while (index < MIN(failures->count, FAILURE_GROUPS_MAX) && strcmp(failures->groups[index].cause, cause) != 0)
        index++;
    bool is_other = index == FAILURE_GROUPS_MAX;
    struct failure_group *group = &failures->groups[index];
    if (index == failures->count) {
        *group = (struct failure_group){ .cause = xstrdup(is_other ? "Other causes" : cause), .html = spool_open() };
        failures->count++;
    }
    char fields[DISPLAY_TEXT_SIZE];
    char excluded_keys[sizeof "name verdict message cpu"];
    stpcpy(stpcpy(stpcpy(excluded_keys, "name verdict"), is_other ? "" : " message"),
           record_get_value(record, "cpu_list") ? " cpu" : "");
    display_format_fields(fields, record, excluded_keys);
    write_markup(group->html, "<li><b>$</b> $</li>\n", record_get_or_default(record, "name", record->type), fields);
    group->failure_count++;
}

void failure_list_write_html(struct failure_list *failures, FILE *output)
{
    for (struct failure_group *group = failures->groups; group < failures->groups + failures->count; group++) {
        write_markup(output, "<details class=\"bad\"$><summary>$",
                     group->failure_count > EXPANDED_FAILURES_MAX ? "" : " open", group->cause);
        (void)fprintf(output, " <small>%zu</small></summary>\n<ul>\n", group->failure_count);
        spool_drain(group->html, output);
        (void)fputs("</ul>\n</details>\n", output);
        (void)fclose(group->html);
        free(group->cause);
    }
    failures->count = 0;
}
