#include "tools/pmuboot/report/mismatch.h"

#include <search.h>
#include <stdlib.h>

#include "lib/text/string_utils.h"
#include "tools/pmuboot/os/memory.h"

enum { CONFIG_CPU, CONFIG_CORE_TYPE, CONFIG_GENERAL_COUNTERS, CONFIG_FIXED_COUNTERS, CONFIG_NODE };

static const char *const field_names[MISMATCH_FIELD_COUNT] = {
    "cpu",       "core_type", "general_counters", "fixed_counters", "node",  "driver",
    "microcode", "smt",       "speculation",      "system",         "board", "bios",
    "firmware",  "os",        "hypervisor",       "version",
};

enum { BUILD_FIELD_COUNT = 2, KERNEL_BUILDS_MAX = 10000 };
static const char *const build_field_names[BUILD_FIELD_COUNT] = { "compiler", "flags" };

/* If several builds have one name, a value lists theirs, separated by semicolons. */
struct logged_kernel_build {
    char kernel[MISMATCH_VALUE_SIZE];
    char values[BUILD_FIELD_COUNT][RECORD_STRING_MAX + 1];
};

static void copy_field(char value[MISMATCH_VALUE_SIZE], const struct record *record, const char *key)
{
    if (record_get_value(record, key))
        (void)snprintf(value, MISMATCH_VALUE_SIZE, "%s", record_get_value(record, key));
}

static int compare_kernel_names(const void *left, const void *right)
{
    return strcmp(((const struct logged_kernel_build *)left)->kernel,
                  ((const struct logged_kernel_build *)right)->kernel);
}

static bool is_value_listed(const char *list, const char *value)
{
    size_t length = strlen(value);
    for (const char *item = list; item; item = strstr(item, "; "), item = item ? item + 2 : nullptr)
        if (strncmp(item, value, length) == 0 && (!item[length] || item[length] == ';'))
            return true;
    return false;
}

static void add_kernel_build(struct logged_machine_config *config, const struct record *record)
{
    struct logged_kernel_build key = {};
    copy_field(key.kernel, record, "kernel");
    struct logged_kernel_build **build = tfind(&key, &config->kernel_builds, compare_kernel_names);
    if (!build && config->kernel_build_count++ < KERNEL_BUILDS_MAX)
        build = check_allocation(
            tsearch(memcpy(xzalloc(sizeof key), &key, sizeof key), &config->kernel_builds, compare_kernel_names));
    for (size_t i = 0; build && i < BUILD_FIELD_COUNT; i++) {
        char *list = (*build)->values[i];
        const char *value = record_get_value(record, build_field_names[i]);
        if (value && !is_value_listed(list, value))
            string_append_format(list, sizeof *key.values, "%s%s", *list ? "; " : "", value);
    }
}

void mismatch_free_config(struct logged_machine_config *config)
{
    tdestroy(config->kernel_builds, free);
}

void mismatch_add_record(struct logged_machine_config *config, const struct record *record)
{
    if (record_has_type(record, "machine")) {
        for (size_t i = 0; i < MISMATCH_FIELD_COUNT; i++)
            if (!*config->values[i])
                copy_field(config->values[i], record, field_names[i]);
        if (!*config->date)
            copy_field(config->date, record, "date");
    } else if (record_has_type(record, "start") && record_get_value(record, "compiler")) {
        add_kernel_build(config, record);
    } else if (record_has_type(record, "conclusion") && !config->has_result) {
        copy_field(config->values[CONFIG_NODE], record, "node");
    } else if (record_has_type(record, "info") && !*config->values[CONFIG_CORE_TYPE]) {
        copy_field(config->values[CONFIG_CORE_TYPE], record, "core_type");
    } else if (record_has_type(record, "result") && !config->has_result) {
        config->has_result = true;
        copy_field(config->values[CONFIG_NODE], record, "node");
        copy_field(config->values[CONFIG_CORE_TYPE], record, "core_type"); /* --cpu can select another type. */
        if (!record_get_value(record, "uncertainty") && !record_get_value(record, "core_type"))
            copy_field(config->result_cpu, record, "cpu");
    }
}

static void report_field(struct report *report, const char *field, const char *old, const char *new,
                         const char *message)
{
    if (!*old || !*new || strcmp(old, new) == 0)
        return;
    struct record record;
    init_record(&record, "mismatch");
    record_add_string(&record, "field", field);
    record_add_string(&record, "old", old);
    record_add_string(&record, "new", new);
    record_add_string(&record, "message", message);
    report_add_record(report, &record);
}

/* Consecutive kernels with the same difference share a record, so that a new compiler is named once. */
struct build_difference {
    struct report *report;
    const struct logged_machine_config *new_config;
    size_t field;
    const char *old, *new;
    char kernels[RECORD_STRING_MAX / 2];
};

static void flush_build_difference(struct build_difference *difference)
{
    if (*difference->kernels)
        report_field(difference->report, build_field_names[difference->field], difference->old, difference->new,
                     difference->kernels);
    *difference->kernels = '\0';
}

static void compare_kernel_build(const void *node, VISIT visit, void *context)
{
    struct build_difference *difference = context;
    const struct logged_kernel_build *build = *(void *const *)node;
    struct logged_kernel_build **match = tfind(build, &difference->new_config->kernel_builds, compare_kernel_names);
    if (!match || (visit != postorder && visit != leaf))
        return;
    const char *old = build->values[difference->field], *new = (*match)->values[difference->field];
    if (strcmp(old, new) == 0)
        return;
    if (strcmp(old, difference->old) != 0 || strcmp(new, difference->new) != 0)
        flush_build_difference(difference);
    difference->old = old;
    difference->new = new;
    string_append_format(difference->kernels, sizeof difference->kernels, "%s%s",
                         *difference->kernels ? ", " : "in the build of ", build->kernel);
}

void mismatch_report_fields(const struct logged_machine_config *old, const struct logged_machine_config *new,
                            struct report *report)
{
    static const char *const type_hint = "the core type (P-core or E-core) may differ: a log does not record core_type";
    bool may_be_hybrid =
        strcmp(old->values[CONFIG_CPU], new->values[CONFIG_CPU]) == 0 && strstr(old->values[CONFIG_CPU], "Intel");
    bool type_unknown = may_be_hybrid && (!*old->values[CONFIG_CORE_TYPE] || !*new->values[CONFIG_CORE_TYPE]);
    for (size_t i = 0; i < MISMATCH_FIELD_COUNT; i++) {
        const char *message = i == CONFIG_CORE_TYPE ? "the logs were measured on different core types" : nullptr;
        if (type_unknown && (i == CONFIG_GENERAL_COUNTERS || i == CONFIG_FIXED_COUNTERS))
            message = type_hint;
        report_field(report, field_names[i], old->values[i], new->values[i], message);
    }
    if (may_be_hybrid)
        report_field(report, "cpu_index", old->result_cpu, new->result_cpu, type_hint);
    for (size_t i = 0; i < BUILD_FIELD_COUNT; i++) {
        struct build_difference difference = { .report = report, .new_config = new, .field = i, .old = "", .new = "" };
        twalk_r(old->kernel_builds, compare_kernel_build, &difference);
        flush_build_difference(&difference);
    }
}
