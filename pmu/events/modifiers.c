#include "pmu/events/modifiers.h"

#include <string.h>

#include "lib/text/string_utils.h"
#include "pmu/events/encode.h"
#include "pmu/events/parse_events.h"

/* perf's modifiers for sampling and scheduling, which do not affect counts. */
#define IGNORED_LETTERS "pPSDWeb"

enum modifier_id {
    MODIFIER_USER,
    MODIFIER_KERNEL,
    MODIFIER_VTUNE_USER,
    MODIFIER_VTUNE_KERNEL,
    MODIFIER_PRECISE,
    MODIFIER_PERIOD,
    MODIFIER_ANY_THREAD, /* The first that changes the encoding. */
    MODIFIER_EDGE,
};

/* The meanings are those of libpfm4's intel_x86_mods, and of qual_map and qualval_map in pmu-tools' ocperf.py. */
static const struct modifier_definition {
    const char *names;  /* Written NAME=VALUE; a boolean also as NAME. */
    const char *prefix; /* Written with the number directly after it. */
    bool is_boolean;
    const char *term; /* perf's equivalent. */
} definitions[] = {
    [MODIFIER_USER] = { "u user", nullptr, true, nullptr },
    [MODIFIER_KERNEL] = { "k sup", nullptr, true, nullptr },
    [MODIFIER_VTUNE_USER] = { "usr", nullptr, true, nullptr },
    [MODIFIER_VTUNE_KERNEL] = { "os", nullptr, true, nullptr },
    [MODIFIER_PRECISE] = { "precise pdir", nullptr, true, nullptr },
    [MODIFIER_PERIOD] = { "sa sample-after period", nullptr, false, nullptr },
    [MODIFIER_ANY_THREAD] = { "t amt anythr", "amt", true, "any" },
    [MODIFIER_EDGE] = { "e edge", "e", true, "edge" },
    { "i inv", "i", true, "inv" },
    { "c cmask", "c", false, "cmask" },
    { "eq", "eq", true, "eq" },
    { "umask", "u", false, "umask" },
    { "intx tx", nullptr, true, "in_tx" },
    { "intxcp cp", nullptr, true, "in_tx_cp" },
    { "ldlat", nullptr, false, "ldlat" },
    { "ocr_msr_val", nullptr, false, "offcore_rsp" },
};

enum { MODIFIER_COUNT = ARRAY_LENGTH(definitions) };

struct modifier_set {
    uint64_t given; /* A bit for each index of `definitions`. */
    uint64_t values[MODIFIER_COUNT];
    bool has_lone_e, has_non_perf;
};

static bool set_modifier(struct modifier_set *set, size_t id, uint64_t value, struct error *error)
{
    if ((set->given & BIT(id)) && set->values[id] != value)
        return error_set(error, "the modifier %.*s has two values, %llu and %llu",
                         (int)strcspn(definitions[id].names, " "), definitions[id].names,
                         (unsigned long long)set->values[id], (unsigned long long)value);
    set->given |= BIT(id);
    set->values[id] = value;
    return true;
}

/* `string` is nullptr for a modifier without a value. */
static bool parse_value(struct modifier_set *set, size_t id, const char *name, const char *string, struct error *error)
{
    uint64_t value = 1;
    if (!definitions[id].is_boolean && !(string && parse_c_integer(string, &value)))
        return error_set(error, "the modifier %s needs a number, decimal or with 0x", name);
    if (definitions[id].is_boolean && string) {
        int index = string_find_token("0 1 n y no yes f t false true", string);
        if (index < 0)
            return error_set(error, "the modifier %s takes 0, 1, no or yes, not '%s'", name, string);
        value = (uint64_t)index % 2;
    }
    set->has_non_perf = true;
    return set_modifier(set, id, value, error);
}

/* A run of perf's and libpfc's letters, such as "uk". */
static bool parse_letters(struct modifier_set *set, const char *letters, struct error *error)
{
    set->has_lone_e |= strcmp(letters, "e") == 0;
    return (!letters[strcspn(letters, "uU")] || set_modifier(set, MODIFIER_USER, 1, error)) &&
           (!letters[strcspn(letters, "kK")] || set_modifier(set, MODIFIER_KERNEL, 1, error)) &&
           (!letters[strcspn(letters, "aA")] || set_modifier(set, MODIFIER_ANY_THREAD, 1, error));
}

static bool is_letter_run(const char *token)
{
    if (string_equals_nocase(token, "sup")) /* Not S, U and P. */
        return false;
    while (*token && strchr("ukaUKA" IGNORED_LETTERS, *token))
        token++;
    return !*token;
}

static bool parse_modifier(struct modifier_set *set, char *token, struct error *error)
{
    if (is_letter_run(token))
        return parse_letters(set, token, error);
    const char *value = split_at_separator(token, '=');
    bool is_non_idle = !value && strcmp(token, "I") == 0; /* perf's, not libpfm4's invert. */
    for (size_t id = 0; id < MODIFIER_COUNT && !is_non_idle; id++) {
        const char *prefix = definitions[id].prefix;
        if (string_find_token(definitions[id].names, token) >= 0)
            return parse_value(set, id, token, value, error);
        if (!value && prefix && string_has_prefix(token, prefix) && char_is_digit(token[strlen(prefix)]))
            return parse_value(set, id, prefix, token + strlen(prefix), error);
    }
    return error_set(error, "the modifier %s is not supported: use u, k, c=N, i, e=1 or t", token);
}

static bool parse_modifier_set(struct modifier_set *set, const char *modifiers, struct error *error)
{
    char list[EVENT_SPEC_SIZE];
    *set = (struct modifier_set){};
    if (!copy_event_string(list, modifiers, strlen(modifiers), error))
        return false;
    for (char *token = list, *next; token; token = next) {
        next = split_at_separator(token, ':');
        if (!parse_modifier(set, token, error))
            return false;
    }
    return true;
}

/* VTune's USR=no implies OS=yes, but libpfm4's u=0 does not imply k=1. `rings` is 0 without a ring modifier. */
static bool select_rings(const struct modifier_set *set, unsigned *rings, struct error *error)
{
    unsigned enabled = 0, disabled = 0;
    FOR_EACH_BIT (id, set->given & make_low_mask(MODIFIER_PRECISE))
        *(set->values[id] ? &enabled : &disabled) |=
            id == MODIFIER_USER || id == MODIFIER_VTUNE_USER ? RINGS_USER : RINGS_KERNEL;
    bool is_vtune = set->given & (BIT(MODIFIER_VTUNE_USER) | BIT(MODIFIER_VTUNE_KERNEL));
    *rings = (!enabled && is_vtune ? RINGS_ALL : enabled) & ~disabled;
    return *rings || !disabled || error_set(error, "the modifiers select no ring: use u or k");
}

/* Encodes the event again, because a fixed counter lacks these fields. */
static bool apply_fields(const struct evlist *evlist, const struct modifier_set *set, struct parsed_metric *parsed,
                         struct error *error)
{
    uint64_t fields = set->given & ~make_low_mask(MODIFIER_EDGE);
    if (!fields)
        return true;
    if (!is_single_counter_event(parsed))
        return error_set(error, "the field %s applies only to a single event of a core counter",
                         definitions[find_first_bit(fields)].term);
    struct hw_event *event = parsed->events, original = *event;
    struct raw_event raw = event_get_raw_config(event);
    FOR_EACH_BIT (id, fields)
        if (!perf_set_term(evlist, definitions[id].term, set->values[id], &raw, error))
            return false;
    if (raw.config == original.config && raw.extra_value == original.extra_value && !raw.extra_msr &&
        raw.has_extra_value == event_get_raw_config(event).has_extra_value)
        return true;
    if (!encode_raw_event(evlist, &raw, event, error))
        return false;
    event->rings = original.rings;
    event->flags |= original.flags & EVENT_EXCLUSIVE;
    if (original.counter_mask & GENERAL_COUNTERS) /* Keeps nanoBench's CTR. */
        event->counter_mask &= original.counter_mask;
    return true;
}

static bool apply_modifier_set(const struct evlist *evlist, const struct modifier_set *set,
                               struct parsed_metric *parsed, struct error *error)
{
    unsigned rings;
    if (!select_rings(set, &rings, error) || !apply_fields(evlist, set, parsed, error))
        return false;
    for (struct hw_event *event = parsed->events; event < parsed->events + parsed->event_count; event++) {
        if (rings && event->source == SOURCE_COUNTER)
            event->rings = (enum ring_filter)rings;
        if (!(set->given & BIT(MODIFIER_ANY_THREAD)))
            continue;
        if (event->source != SOURCE_COUNTER)
            return error_set(error, "the any-thread modifier is for events of the core counters");
        if (!set_config_field(evlist, "any", set->values[MODIFIER_ANY_THREAD], &event->config, error))
            return false;
    }
    return true;
}

bool parse_event_modifiers(const struct evlist *evlist, const char *modifiers, struct parsed_metric *parsed,
                           struct error *error)
{
    struct modifier_set set;
    return parse_modifier_set(&set, modifiers, error) &&
           (!set.has_lone_e || !set.has_non_perf || set_modifier(&set, MODIFIER_EDGE, 1, error)) &&
           apply_modifier_set(evlist, &set, parsed, error);
}

bool parse_name_modifiers(const struct evlist *evlist, const char *modifiers, bool is_libpfm,
                          struct parsed_metric *parsed, struct error *error)
{
    struct modifier_set set;
    if (!parse_modifier_set(&set, modifiers, error))
        return false;
    if (set.has_lone_e && !set.has_non_perf && !is_libpfm)
        return error_set(error, "the modifier e is edge in libpfm4 and exclusive in perf: write e=1, or omit it");
    return (!set.has_lone_e || set_modifier(&set, MODIFIER_EDGE, 1, error)) &&
           apply_modifier_set(evlist, &set, parsed, error);
}

bool modifiers_preserve_encoding(const char *modifiers)
{
    struct modifier_set set;
    return parse_modifier_set(&set, modifiers, &(struct error){}) && !(set.given >> MODIFIER_ANY_THREAD) &&
           !(set.has_lone_e && set.has_non_perf);
}
