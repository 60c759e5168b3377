#include "lib/log/summary.h"

#include <stdio.h>

#include "lib/log/display.h"
#include "lib/log/shared_record.h"
#include "lib/log/summary_figures.h"
#include "lib/text/number.h"
#include "lib/text/string_utils.h"

#define COPY_STRING(array, string) (void)snprintf(array, sizeof(array), "%s", string)

/* Appends `name` to a list such as "a, b" unless it is present. A full list ends in "...". */
static void add_name(char *list, size_t size, const char *name)
{
    size_t length = strlen(name), used = strlen(list);
    for (const char *item = list; *item; item++)
        if ((item == list || (item - list >= 2 && item[-2] == ',')) && strncmp(item, name, length) == 0 &&
            (!item[length] || item[length] == ','))
            return;
    if (length && (used < 3 || strcmp(list + used - 3, "...") != 0))
        string_append_format(list, size, "%s%s", used ? ", " : "",
                             used + length + sizeof ", , ..." > size ? "..." : name);
}

/* Returns the group of `cause`, or nullptr if `list` is full. */
static struct summary_group *add_to_group(struct summary_group_list *list, const char *cause, const char *name)
{
    struct summary_group *group = list->groups;
    while (group < list->groups + list->count && strncmp(group->cause, cause, sizeof group->cause - 1) != 0)
        group++;
    if (group == list->groups + SUMMARY_GROUPS_MAX) {
        add_name(list->other_names, sizeof list->other_names, *name ? name : "...");
        return nullptr;
    }
    if (group == list->groups + list->count) {
        COPY_STRING(group->cause, cause);
        list->count++;
    }
    add_name(group->names, sizeof group->names, name);
    return group;
}

/* A self-test message starts with "CHECK: " or "CHECK/COUNTER: ", which is not part of the cause. */
static const char *get_failure_cause(const char *name, const char *message)
{
    const char *space = message + strcspn(message, " ");
    return *name && string_has_prefix(message, name) && *space && space[-1] == ':' ? space + 1 : message;
}

static void add_failed_check(struct summary_plan *plan, const struct record *record, const char *name)
{
    const char *message = record_get_or_default(record, "message", "The value is outside the expected range");
    struct summary_group *group = add_to_group(&plan->failures, get_failure_cause(name, message), name);
    if (!group)
        return;
    add_name(group->cpus, sizeof group->cpus,
             record_get_or_default(record, "cpu_list", record_get_or_default(record, "cpu", "")));
    const char *counters = record_get_value(record, "failed_counters"), *seen = record_get_value(record, "seen");
    if (!*group->evidence && seen)
        string_append_format(group->evidence, sizeof group->evidence, "%.28s%sexpected %.24s, seen %.24s",
                             counters ? counters : "", counters ? ": " : "",
                             record_get_or_default(record, "expected", "?"), seen);
}

static void add_check(struct summary_plan *plan, const struct record *record)
{
    const char *verdict = record_get_or_default(record, "verdict", "");
    const char *name = record_get_or_default(record, "name", "");
    size_t cpu_count = record_count_cpus(record);
    if (strcmp(verdict, "pass") == 0) {
        plan->passed_count += cpu_count;
    } else if (strcmp(verdict, "skip") == 0) {
        plan->skipped_count += cpu_count;
        add_to_group(&plan->skips, record_get_or_default(record, "message", "skipped"), name);
    } else if (strcmp(record_get_or_default(record, "known", ""), "true") == 0) {
        plan->known_count += cpu_count;
        add_name(plan->known_names, sizeof plan->known_names, name);
    } else {
        plan->failed_count += cpu_count;
        add_failed_check(plan, record, name);
    }
}

static void add_error(struct summary_plan *plan, const struct record *record)
{
    const char *line = record_get_value(record, "line"), *kernel = record_get_value(record, "kernel");
    char name[64];
    (void)snprintf(name, sizeof name, "%s%s", kernel || !line ? "" : "line ",
                   kernel ? kernel
                   : line ? line
                          : record->type);
    add_to_group(&plan->failures, record_get_or_default(record, "message", ""), name);
    plan->has_gap |= record_has_type(record, "gap");
    plan->error_count += record_has_type(record, "error");
    plan->is_closed =
        record_has_type(record, "gap") && record_get_value(record, "first") && !record_get_value(record, "last");
}

static uint64_t get_count(const struct record *record, const char *key, uint64_t default_value)
{
    uint64_t count;
    return number_parse_u64(record_get_or_default(record, key, ""), &count) ? count : default_value;
}

/* The totals cover failures whose records the reader did not receive. */
static void add_end(struct summary_plan *plan, const struct record *record)
{
    plan->has_end = plan->is_closed = true;
    plan->command_count = get_count(record, "commands", plan->command_count);
    plan->error_count = MAX(plan->error_count, get_count(record, "errors", 0));
    plan->failed_count = MAX(plan->failed_count, get_count(record, "failed", 0));
}

/* Estimates the number of commands from changes of the plan line, and from the records of `info` and `selftest`. */
static void count_commands(struct summary_plan *plan, const struct record *record)
{
    bool has_no_line = record_has_type(record, "info") || record_has_type(record, "verdict");
    const char *command = has_no_line ? record->type : record_get_value(record, "line");
    if (command && strcmp(command, plan->last_command) != 0) {
        COPY_STRING(plan->last_command, command);
        plan->command_count++;
    }
}

static void set_machine(struct summary *summary, const struct record *record)
{
    COPY_STRING(summary->cpu, record_get_or_default(record, "cpu", ""));
    COPY_STRING(summary->pmu, record_get_or_default(record, "pmu", ""));
    summary_set_log_name(summary, record_get_value(record, "log"));
    summary->is_emulated = display_is_emulated(record);
}

static void add_note(struct summary *summary, const char *message)
{
    char *notes = summary->plan.notes;
    if (!string_skip_prefix(&message, "the log is not being saved: "))
        string_append_format(notes, sizeof summary->plan.notes, "%s%s", *notes ? "; " : "", message);
    else if (!string_has_prefix(summary->log, "none: "))
        (void)snprintf(summary->log, sizeof summary->log, "incomplete: %s", message);
}

void summary_add_record(struct summary *summary, const struct record *record)
{
    struct summary_plan *plan = &summary->plan;
    if (plan->is_closed)
        memset(plan, 0, sizeof *plan);
    count_commands(plan, record);
    if (record_has_type(record, "machine") || (record_has_type(record, "gap") && record_get_value(record, "pmu")))
        set_machine(summary, record);
    if (record_has_type(record, "result") || record_has_type(record, "conclusion")) {
        summary_add_measurement(plan, record);
        if (!record_get_value(record, "value") && record_get_value(record, "study"))
            add_to_group(&plan->skips, record_get_or_default(record, "message", "no value"),
                         record_get_or_default(record, "name", ""));
    } else if (record_has_type(record, "check")) {
        add_check(plan, record);
    } else if (record_has_type(record, "error") || record_has_type(record, "gap")) {
        add_error(plan, record);
    } else if (record_has_type(record, "skip")) {
        add_to_group(&plan->skips, record_get_or_default(record, "message", "skipped"),
                     record_get_or_default(record, "kernel", ""));
    } else if (record_has_type(record, "verdict")) {
        const char *trust = record_get_or_default(record, "trust", "");
        plan->has_verdict = true;
        plan->has_partial_trust |= strcmp(trust, "full") != 0;
        plan->has_no_trust |= strcmp(trust, "none") == 0;
        plan->has_subset |= record_get_value(record, "unselected") != nullptr;
    } else if (record_has_type(record, "plan")) {
        plan->is_default = strcmp(record_get_or_default(record, "default", ""), "true") == 0;
    } else if (record_has_type(record, "note")) {
        add_note(summary, record_get_or_default(record, "message", ""));
    } else if (record_has_type(record, "end")) {
        add_end(plan, record);
    } else if (string_find_token("pair freq llc noise", record->type) >= 0) {
        plan->measurement_count++;
    }
}

bool summary_is_due(const struct summary *summary)
{
    return summary->plan.is_closed && (summary->plan.command_count > 1 || summary->plan.is_default);
}

bool summary_hides_detail(const struct summary *summary)
{
    return summary->plan.is_default;
}

enum summary_severity summary_get_verdict(const struct summary *summary)
{
    const struct summary_plan *plan = &summary->plan;
    if (!plan->has_end || plan->has_gap || plan->error_count || plan->failed_count)
        return SUMMARY_FAIL;
    return plan->passed_count || plan->known_count || plan->measurement_count ? SUMMARY_PASS : SUMMARY_WARNING;
}

void summary_set_log_name(struct summary *summary, const char *name)
{
    COPY_STRING(summary->log, name ? name : "");
}
