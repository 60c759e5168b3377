#include "pmu/events/metric_provider.h"

#include <stdio.h>
#include <string.h>

#include "lib/text/number.h"
#include "lib/text/string_utils.h"
#include "pmu/cpu/features.h"
#include "pmu/events/encode.h"
#include "pmu/events/lookup.h"
#include "pmu/metrics/metric_formulas.h"

enum { PERCENT = 100 };

size_t count_builtin_metrics(void)
{
    return metric_definition_count + TOPDOWN_CLASS_COUNT;
}

const char *get_builtin_metric_name(size_t index)
{
    return index < metric_definition_count ? metric_definitions[index].name
                                           : topdown_names[index - metric_definition_count];
}

/* Parses the alternatives "A|B" at *cursor, and encodes the first that this core has. */
static bool resolve_term(const struct evlist *evlist, const char **cursor, struct hw_event *event)
{
    struct error ignored;
    bool found = false;
    do {
        char name[EVENT_NAME_SIZE];
        struct raw_event raw = {};
        size_t length = strcspn(*cursor, "| ");
        (void)snprintf(name, sizeof name, "%.*s", (int)length, *cursor);
        *cursor += length;
        if (!found && number_parse_u64(name, &raw.config))
            found = encode_raw_event(evlist, &raw, event, &ignored);
        else if (!found)
            found = lookup_hw_event(evlist, name, event, &ignored) == LOOKUP_FOUND;
    } while (**cursor == '|' && ++*cursor);
    return found;
}

static bool add_weighted_sum(const struct evlist *evlist, const char *cursor, int factor, struct parsed_metric *parsed,
                             int16_t *weights)
{
    for (int sign = 1;; cursor += strlen(" + ")) {
        uint64_t weight;
        const char *weight_end = cursor;
        if (number_scan_digits(&weight_end, 10, &weight) && *weight_end == '*')
            cursor = weight_end + 1;
        else
            weight = 1;
        struct hw_event event;
        if (!resolve_term(evlist, &cursor, &event))
            return false;
        size_t index = 0;
        while (index < parsed->event_count && !is_same_event(&parsed->events[index], &event))
            index++;
        if (index == parsed->event_count)
            parsed->events[parsed->event_count++] = event;
        weights[index] = (int16_t)(weights[index] + sign * factor * (int)weight);
        if (!*cursor)
            return true;
        sign = cursor[1] == '-' ? -1 : 1;
    }
}

static bool matches_event_table(const char *tables, const struct evlist *evlist)
{
    return !tables || (evlist->table && string_find_token(tables, evlist->table->name) >= 0);
}

static bool has_feature(const char *feature)
{
    char missing[FEATURE_NAME_SIZE];
    struct cpu_features features = read_cpu_features();
    return has_cpu_features(&features, feature, missing);
}

static bool resolve_metric_variants(const struct evlist *evlist, const struct metric_definition *metric,
                                    struct parsed_metric *parsed)
{
    for (const struct metric_variant *variant = metric->variants; variant < metric->variants + METRIC_VARIANTS_MAX;
         variant++) {
        if (!variant->numerator || !matches_event_table(variant->tables, evlist))
            continue;
        *parsed = (struct parsed_metric){ .unit = metric->unit, .formula.is_ratio = variant->denominator != nullptr };
        if (add_weighted_sum(evlist, variant->numerator, 1, parsed, parsed->formula.numerator) &&
            (!variant->denominator ||
             add_weighted_sum(evlist, variant->denominator, 1, parsed, parsed->formula.denominator)) &&
            (!variant->feature || has_feature(variant->feature)))
            return true;
    }
    return false;
}

static bool add_topdown_class(const struct evlist *evlist, const struct topdown_method *method, size_t class,
                              struct parsed_metric *parsed)
{
    int16_t *weights = parsed->formula.numerator;
    if (strcmp(method->classes[class], TOPDOWN_REMAINDER) != 0)
        return add_weighted_sum(evlist, method->classes[class], PERCENT, parsed, weights);
    for (size_t other = 0; other < TOPDOWN_CLASS_COUNT; other++)
        if (other != class && method->classes[other] &&
            !add_weighted_sum(evlist, method->classes[other], -PERCENT, parsed, weights))
            return false;
    return add_weighted_sum(evlist, method->slots, PERCENT, parsed, weights);
}

static bool resolve_topdown_metric(const struct evlist *evlist, size_t class, struct parsed_metric *parsed)
{
    *parsed = (struct parsed_metric){ .unit = "% of slots", .formula.is_ratio = true };
    for (const struct topdown_method *method = topdown_methods; method < topdown_methods + topdown_method_count;
         method++)
        if (matches_event_table(method->tables, evlist))
            return method->classes[class] && add_topdown_class(evlist, method, class, parsed) &&
                   add_weighted_sum(evlist, method->slots, 1, parsed, parsed->formula.denominator);
    return false;
}

enum lookup_result lookup_metric(const struct evlist *evlist, const char *name, struct parsed_metric *parsed,
                                 struct error *error)
{
    for (size_t i = 0; i < count_builtin_metrics(); i++) {
        bool topdown = i >= metric_definition_count;
        if (!string_equals_nocase(name, get_builtin_metric_name(i)) &&
            (topdown || string_find_token(metric_definitions[i].aliases, name) < 0))
            continue;
        if (topdown ? resolve_topdown_metric(evlist, i - metric_definition_count, parsed)
                    : resolve_metric_variants(evlist, &metric_definitions[i], parsed))
            return LOOKUP_FOUND;
        if (!evlist->table)
            return lookup_fail(error, "%s", get_missing_table_message(evlist));
        if (topdown && !resolve_topdown_metric(evlist, 0, parsed))
            return lookup_fail(error,
                               "this CPU (%s) has no known events for pipeline slots, which Intel has from "
                               "Sandy Bridge and Silvermont on, and AMD from Zen 4 on",
                               evlist->table->name);
        return lookup_fail(error, "this CPU (%s) has no events that give this metric", evlist->table->name);
    }
    return LOOKUP_UNKNOWN;
}
