#include "bench/studies/suite.h"

#include <stdio.h>
#include <string.h>

#include "bench/cli/suggestions.h"
#include "bench/results/expect.h"
#include "bench/studies/study.h"
#include "lib/text/string_utils.h"

/* The `quick` group: an overview of a core in a few seconds. */
static const char quick_names[] =
    "counted_loop add_latency add_throughput imul_latency imul_throughput div_latency mulsd_latency "
    "vfmadd231pd_ymm_latency vfmadd231pd_ymm_throughput load_latency lock_add_latency "
    "load_latency_by_size read_bandwidth mispredict_penalty issue_width reorder_buffer";

/* A kernel or a study. */
struct suite_entry {
    const struct suite_entry_info *info; /* nullptr past the last. */
    const struct builtin_kernel *builtin;
    const struct study *study;
};

static struct suite_entry get_entry(size_t index)
{
    size_t kernel_count = (size_t)(__stop_kernels - __start_kernels);
    if (index < kernel_count)
        return (struct suite_entry){ .info = &__start_kernels[index]->info, .builtin = __start_kernels[index] };
    index -= kernel_count;
    if (index < (size_t)(__stop_studies - __start_studies))
        return (struct suite_entry){ .info = &__start_studies[index]->info, .study = __start_studies[index] };
    return (struct suite_entry){};
}

enum { PATTERN_NAME = -1, PATTERN_ALL, PATTERN_QUICK, PATTERN_STUDIES, PATTERN_GLOB };

/* Iterates over the matches of a pattern. `kind` is computed once: doing so per entry would take longer than a
 * measurement. */
struct suite_iterator {
    const char *pattern;
    int kind;
    size_t index;
    struct suite_entry entry;
};

static struct suite_iterator create_iterator(const char *pattern)
{
    bool is_glob = pattern[strcspn(pattern, "*?/")];
    return (struct suite_iterator){ .pattern = pattern,
                                    .kind = is_glob ? PATTERN_GLOB : string_find_token("all quick studies", pattern) };
}

static bool matches_pattern(const struct suite_iterator *iterator)
{
    const struct suite_entry_info *info = iterator->entry.info;
    char path[96];
    switch (iterator->kind) {
    case PATTERN_NAME:
        return string_equals_nocase(iterator->pattern, info->name) ||
               string_equals_nocase(iterator->pattern, info->group);
    case PATTERN_QUICK:
        return string_find_token(quick_names, info->name) >= 0;
    case PATTERN_STUDIES:
        return iterator->entry.study;
    case PATTERN_GLOB:
        (void)snprintf(path, sizeof path, "%s/%s", info->group, info->name);
        return string_matches_glob(iterator->pattern, info->name) || string_matches_glob(iterator->pattern, path);
    default:
        return true;
    }
}

static bool find_next_match(struct suite_iterator *iterator)
{
    do
        iterator->entry = get_entry(iterator->index++);
    while (iterator->entry.info && !matches_pattern(iterator));
    return iterator->entry.info;
}

/* Counts the remaining matches without advancing the caller's iterator. */
static size_t count_matches(struct suite_iterator iterator)
{
    size_t count = 0;
    while (find_next_match(&iterator))
        count++;
    return count;
}

void suite_visit_matches(const char *pattern, void (*visit)(void *context, const char *name, bool is_study),
                         void *context)
{
    for (struct suite_iterator iterator = create_iterator(pattern); find_next_match(&iterator);)
        visit(context, iterator.entry.info->name, iterator.entry.study);
}

static const char *get_entry_name(size_t index)
{
    const struct suite_entry_info *info = get_entry(index).info;
    return info ? info->name : nullptr;
}

bool suite_validate_pattern(const char *pattern, struct error *error)
{
    struct suite_iterator iterator = create_iterator(pattern);
    return find_next_match(&iterator) ||
           set_no_match_error(error, "kernel", pattern, get_entry_name, "'list kernels' lists them");
}

static bool can_run_kernel(const struct core *core, unsigned ring, const struct builtin_kernel *builtin,
                           struct error *reason)
{
    char missing[FEATURE_NAME_SIZE];
    if (!has_cpu_features(&core->features, builtin->info.required_features, missing))
        return error_set(reason, "this CPU lacks %s", missing);
    if (builtin->flags & BUILTIN_RING_0) {
        if (!core->capabilities.has_ring0)
            return error_set(reason, "needs ring 0, which a Linux process does not have");
        if (ring != 0)
            return error_set(reason, "needs ring 0: leave out --ring 3");
    }
    struct memory_region buffer = {};
    bool fits = !builtin->buffer_size || platform_map_region(&buffer, builtin->buffer_size, SMALL_PAGE, reason);
    platform_unmap_region(&buffer);
    return fits;
}

bool suite_find_load_kernel(const struct core *core, const char *name, struct kernel *kernel, struct error *error)
{
    struct suite_iterator iterator = create_iterator(name);
    struct error reason;
    if (!find_next_match(&iterator) || count_matches(iterator) || !iterator.entry.builtin)
        return error_set(error, "a load is one built-in kernel, not a group or a study such as '%.80s'", name);
    *kernel = builtin_create_kernel(iterator.entry.builtin);
    return can_run_kernel(core, 0, iterator.entry.builtin, &reason) ||
           error_set(error, "%.80s: %.400s", name, reason.message);
}

void suite_run_matches(struct run_context *run, const char *pattern)
{
    enum { PROGRESS_SECONDS = 2 };
    struct session *session = run->session;
    struct suite_iterator iterator = create_iterator(pattern);
    size_t total = count_matches(iterator);
    uint64_t progress_tsc = cpu_read_tsc();
    for (size_t index = 0; index < total && !platform_is_cancelled() && find_next_match(&iterator); index++) {
        const struct suite_entry entry = iterator.entry;
        if (index && cpu_read_tsc() - progress_tsc > PROGRESS_SECONDS * session->tsc_hz) {
            log_progress(&session->log, index, total, entry.info->name);
            progress_tsc = cpu_read_tsc();
        }
        uint64_t check_count = expect_count_checks(&session->log);
        struct error reason;
        if (entry.study) {
            study_run(entry.study, run, total == 1);
        } else if (can_run_kernel(run->core, run->config.ring, entry.builtin, &reason)) {
            struct kernel kernel = builtin_create_kernel(entry.builtin);
            run_kernel(run, &kernel);
        } else {
            log_skipped_kernel(&session->log, entry.info->name, reason.message);
        }
        expect_fail_unevaluated(&session->log, check_count, entry.info->name, run->core->index, run->expectations);
    }
}

void suite_list_matches(struct session *session, const char *pattern)
{
    for (struct suite_iterator iterator = create_iterator(pattern);
         !platform_is_cancelled() && find_next_match(&iterator);) {
        const struct suite_entry entry = iterator.entry;
        struct record record;
        init_record(&record, "kernel");
        record_add_string(&record, "name", entry.info->name);
        record_add_string(&record, "group", entry.info->group);
        if (!entry.builtin) {
            record_add_boolean(&record, "study", true);
        } else {
            record_add_count(&record, "instructions", entry.builtin->instructions);
            record_add_count(&record, "branches", entry.builtin->branches);
            if (entry.builtin->flags & BUILTIN_RING_0)
                record_add_count(&record, "ring", 0);
        }
        record_add_string(&record, "needs", entry.info->required_features[0] ? entry.info->required_features : nullptr);
        record_add_string(&record, "summary", entry.info->summary);
        log_write(&session->log, &record);
    }
}
