#include "bench/selftest/core_group.h"

#include "lib/log/shared_record.h"
#include "lib/text/string_utils.h"

enum { RANGES_MAX = RECORD_STRING_MAX / (sizeof "1000-1001," - 1) };

void group_cores(const struct tested_core_list *list,
                 bool (*cores_agree)(const struct tested_core *a, const struct tested_core *b))
{
    struct tested_core *end = list->cores + list->count;
    for (struct tested_core *core = list->cores; core < end; core++) {
        core->is_grouped = false;
        core->next_in_group = nullptr;
    }
    for (struct tested_core *first = list->cores; cores_agree && first < end; first++) {
        size_t range_count = 1;
        for (struct tested_core *last = first, *core = first + 1; !first->is_grouped && core < end; core++) {
            if (core->is_grouped || core->core->index >= SHARED_RECORD_CPU_LIMIT || !cores_agree(first, core))
                continue;
            range_count += core->core->index != last->core->index + 1;
            if (range_count > RANGES_MAX)
                break;
            core->is_grouped = true;
            last = last->next_in_group = core;
        }
    }
}

static bool is_same_outcome(const struct check_result *a, const struct check_result *b)
{
    return a->status == b->status && a->unmeasured == b->unmeasured &&
           (a->actual < a->expected_min) == (b->actual < b->expected_min) &&
           (a->detail && b->detail ? strcmp(a->detail, b->detail) == 0 : a->detail == b->detail);
}

bool check_results_agree(const struct tested_core *a, const struct tested_core *b)
{
    for (unsigned counter = 0; counter < COUNTER_INDEX_COUNT; counter++)
        if (!is_same_outcome(&a->results.by_counter[counter], &b->results.by_counter[counter]))
            return false;
    return true;
}

void record_add_group(struct record *record, const struct tested_core *first)
{
    record_add_count(record, "cpu", first->core->index);
    char list[RECORD_STRING_MAX + 1] = "";
    for (const struct tested_core *core = first; core; core = core->next_in_group) {
        const struct tested_core *range_start = core;
        while (core->next_in_group && core->next_in_group->core->index == core->core->index + 1)
            core = core->next_in_group;
        string_append_format(list, sizeof list, core == range_start ? "%s%u" : "%s%u-%u", *list ? "," : "",
                             range_start->core->index, core->core->index);
    }
    record_add_string(record, "cpu_list", first->next_in_group ? list : nullptr);
}
