/* Raw codes and PMU terms, as perf-list(1) describes them. */
#include <string.h>

#include "lib/text/number.h"
#include "lib/text/string_utils.h"
#include "pmu/events/encode.h"
#include "pmu/events/evtsel.h"
#include "pmu/events/lookup.h"
#include "pmu/events/parse_events.h"

enum { TERMS_MAX = 32 };

bool perf_parse_raw_config(const char *spec, uint64_t *config)
{
    if (lowercase_char(*spec++) != 'r')
        return false;
    string_skip_prefix(&spec, "0x");
    if (!number_scan_digits(&spec, 16, config) || *spec)
        return false;
    *config &= ~EVTSEL_CONTROL_BITS; /* perf drops these bits too. */
    return true;
}

static const char *get_core_pmu_name(const struct evlist *evlist)
{
    const char *unit = evlist->table ? strchr(evlist->table->name, '/') : nullptr;
    if (unit)
        return unit + 1;
    if (evlist->cpu->core_type == CORE_TYPE_UNSPECIFIED)
        return "cpu";
    return evlist->cpu->core_type == CORE_TYPE_ATOM ? "cpu_atom" : "cpu_core";
}

static bool check_pmu_name(const struct evlist *evlist, const char *pmu, struct error *error)
{
    if (string_equals_nocase(pmu, "cpu") || string_equals_nocase(pmu, get_core_pmu_name(evlist)))
        return true;
    if (string_find_token("cpu_core cpu_atom cpu_lowpower", pmu) < 0)
        return error_set(error, "unknown PMU %s: use cpu, cpu_core, cpu_atom, msr or power", pmu);
    return error_set(error, "an event of another core type (%s); this core is %s%s", pmu, get_core_pmu_name(evlist),
                     evlist->cpu->hybrid ? ": choose one with --cpu" : ", and the CPU has no other type");
}

struct parse_events_term {
    char *key, *value; /* `value` is nullptr for a term without "=". */
};

/* Removes quotes and unquoted whitespace in place; a quoted comma is kept. Returns the next term, or nullptr. */
static char *split_term(char *spec, struct parse_events_term *term)
{
    *term = (struct parse_events_term){ .key = spec };
    char *out = spec;
    bool quoted = false;
    for (; *spec && (quoted || *spec != ','); spec++) {
        if (*spec == '\'') {
            quoted = !quoted;
        } else if (*spec == '=' && !term->value) {
            *out++ = '\0';
            term->value = out;
        } else if (quoted || !char_is_whitespace(*spec)) {
            *out++ = *spec;
        }
    }
    char *next = *spec ? spec + 1 : nullptr;
    *out = '\0';
    return next;
}

/* Parses a term that specifies the whole event. The other terms modify that event, regardless of their order. */
static enum lookup_result parse_base_term(const struct evlist *evlist, struct parse_events_term term,
                                          struct raw_event *raw, struct hw_event *event, struct error *error)
{
    if (term.value && string_equals_nocase(term.key, "config")) {
        if (!number_parse_u64(term.value, &raw->config))
            return lookup_fail(error, "config needs a number of 64 bits at most, not %s", term.value);
        raw->config &= ~EVTSEL_CONTROL_BITS;
        return LOOKUP_FOUND;
    }
    bool named_event = term.value && string_equals_nocase(term.key, "event") && lowercase_char(*term.value) >= 'a';
    if (!named_event && (term.value || !*term.key || evtsel_find_field(false, term.key)))
        return LOOKUP_UNKNOWN;
    const char *name = named_event ? term.value : term.key;
    enum lookup_result found = lookup_hw_event(evlist, name, event, error);
    if (found == LOOKUP_FOUND)
        *raw = event_get_raw_config(event);
    if (found != LOOKUP_UNKNOWN)
        return found;
    if (perf_parse_raw_config(name, &raw->config))
        return LOOKUP_FOUND;
    report_unknown_event(evlist, name, error);
    return LOOKUP_ERROR;
}

bool perf_set_term(const struct evlist *evlist, const char *key, uint64_t value, struct raw_event *raw,
                   struct error *error)
{
    static const uint16_t msrs[] = { MSR_PEBS_LD_LAT, MSR_PEBS_FRONTEND, 0, 0 };
    int extra_reg_index = string_find_token("ldlat frontend offcore_rsp config1", key);
    if (extra_reg_index < 0)
        return set_config_field(evlist, key, value, &raw->config, error);
    raw->has_extra_value = true;
    raw->extra_value = value;
    raw->extra_msr = msrs[extra_reg_index];
    return true;
}

static bool apply_term(const struct evlist *evlist, struct parse_events_term term, struct raw_event *raw,
                       struct error *error)
{
    uint64_t value = 1;
    if (term.value && !number_parse_u64(term.value, &value))
        return error_set(error, "%s needs a number of 64 bits at most, decimal or with 0x, not %s", term.key,
                         term.value);
    return perf_set_term(evlist, term.key, value, raw, error);
}

static bool parse_core_terms(const struct evlist *evlist, const char *pmu, char *terms, struct hw_event *event,
                             char label[EVENT_SPEC_SIZE], struct error *error)
{
    struct parse_events_term field_terms[TERMS_MAX];
    size_t field_term_count = 0;
    unsigned base_count = 0;
    struct raw_event raw = {};
    if (!check_pmu_name(evlist, pmu, error))
        return false;
    event->counter_mask = 0;
    while (terms) {
        struct parse_events_term term;
        terms = split_term(terms, &term);
        enum lookup_result base = parse_base_term(evlist, term, &raw, event, error);
        if (base == LOOKUP_ERROR)
            return false;
        if (base == LOOKUP_FOUND)
            base_count++;
        else if (term.value && string_equals_nocase(term.key, "name"))
            memcpy(label, term.value, strlen(term.value) + 1);
        else if (field_term_count == TERMS_MAX)
            return error_set(error, "more than %d terms", TERMS_MAX);
        else if (*term.key && string_find_token("period freq", term.key) < 0)
            field_terms[field_term_count++] = term;
    }
    if (base_count > 1 || (!base_count && !field_term_count))
        return error_set(error, "name one event between the slashes");
    for (size_t i = 0; i < field_term_count; i++)
        if (!apply_term(evlist, field_terms[i], &raw, error))
            return false;
    return (event->counter_mask && !field_term_count) || encode_raw_event(evlist, &raw, event, error);
}

/* The events of Linux's arch/x86/events/{msr,rapl}.c that have an exact equivalent. */
static const struct msr_pmu_event {
    const char *pmu, *name;
    uint64_t code;
    const char *equivalent;
    bool on_intel, on_amd;
} msr_pmu_events[] = {
    { "msr", "tsc", 0, "tsc", true, true },
    { "msr", "aperf", 1, "aperf", true, true },
    { "msr", "mperf", 2, "mperf", true, true },
    { "msr", "pperf", 3, "msr_64e", true, false },
    { "msr", "smi", 4, "msr_34", true, false },
    { "power", "energy-cores", 1, "energy-cores", true, false }, /* AMD's MSR covers one core, not all. */
    { "power", "energy-pkg", 2, "energy-pkg", true, true },
    { "power_core", "energy-core", 1, "energy-cores", false, true },
};

static bool matches_msr_pmu_event(const struct msr_pmu_event *event, struct parse_events_term term)
{
    uint64_t code;
    if (!term.value)
        return string_equals_nocase(term.key, event->name);
    return string_find_token("event config", term.key) >= 0 &&
           (number_parse_u64(term.value, &code) ? code == event->code : string_equals_nocase(term.value, event->name));
}

static bool parse_msr_pmu_terms(const struct evlist *evlist, const char *pmu, char *terms, struct parsed_metric *parsed,
                                char label[EVENT_SPEC_SIZE], struct error *error)
{
    struct parse_events_term term, event_term = {};
    unsigned event_count = 0;
    while (terms) {
        terms = split_term(terms, &term);
        if (term.value && string_equals_nocase(term.key, "name")) {
            stpcpy(label, term.value);
        } else if (*term.key) {
            event_term = term;
            event_count++;
        }
    }
    if (event_count != 1)
        return error_set(error, "name one event between the slashes");
    char supported[EVENT_NAME_SIZE] = "";
    for (size_t i = 0; i < ARRAY_LENGTH(msr_pmu_events); i++) {
        const struct msr_pmu_event *event = &msr_pmu_events[i];
        if (!string_equals_nocase(pmu, event->pmu) ||
            !(cpu_is_amd_or_hygon(evlist->cpu) ? event->on_amd : event->on_intel))
            continue;
        if (matches_msr_pmu_event(event, event_term))
            return lookup_event_or_metric(evlist, event->equivalent, parsed, error) == LOOKUP_FOUND;
        string_append_format(supported, sizeof supported, "%s%s", *supported ? ", " : "", event->name);
    }
    return error_set(error, "unsupported event: on this CPU the PMU %s has %s; msr_ADDRESS reads any MSR", pmu,
                     *supported ? supported : "none");
}

bool perf_parse_terms(const struct evlist *evlist, const char *pmu, char *terms, struct parsed_metric *parsed,
                      char label[EVENT_SPEC_SIZE], struct error *error)
{
    if (string_find_token("msr power power_core", pmu) >= 0)
        return parse_msr_pmu_terms(evlist, pmu, terms, parsed, label, error);
    return parse_core_terms(evlist, pmu, terms, init_single_event_metric(parsed, nullptr), label, error);
}
