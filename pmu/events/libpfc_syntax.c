/* libpfc's event syntax. Names are resolved in this core's table. A few therefore differ from libpfc's own Haswell
 * list, in which they lack their counter mask. */
#include <stdio.h>
#include <string.h>

#include "lib/text/string_utils.h"
#include "pmu/events/encode.h"
#include "pmu/events/evtsel.h"
#include "pmu/events/lookup.h"
#include "pmu/events/parse_events.h"
#include "pmu/events/table.h"

/* libpfc's names that Intel's tables do not have. */
static const struct {
    const char *events, *umask;          /* Space-separated event names, and a unit mask. */
    const char *real_event, *real_umask; /* The replacement; a nullptr real_event keeps the event. */
} aliases[] = {
    { "llc", "reference", "longest_lat_cache", "reference" },
    { "llc", "miss", "longest_lat_cache", "miss" },
    { "cpu_clk_unhalted", "core_clk", nullptr, "0x00" },
    { "offcore_requests", "demand_core_rd", nullptr, "demand_code_rd" },
    { "br_inst_exec br_misp_exec", "cond", nullptr, "0x01" },
    { "br_inst_exec", "direct_jmp", nullptr, "0x02" },
    { "br_inst_exec br_misp_exec", "indirect_jmp_non_call_ret", nullptr, "0x04" },
    { "br_inst_exec br_misp_exec", "return_near", nullptr, "0x08" },
    { "br_inst_exec br_misp_exec", "direct_near_call", nullptr, "0x10" },
    { "br_inst_exec br_misp_exec", "indirect_near_call", nullptr, "0x20" },
    { "br_inst_exec br_misp_exec", "nontaken", nullptr, "0x40" },
    { "br_inst_exec br_misp_exec", "taken", nullptr, "0x80" },
    { "hle_retired rtm_retired", "aborted_mem", nullptr, "0x08" },
    { "hle_retired rtm_retired", "aborted_timer", nullptr, "0x10" },
    { "hle_retired rtm_retired", "aborted_unfriendly", nullptr, "0x20" },
    { "hle_retired rtm_retired", "aborted_memtype", nullptr, "0x40" },
    { "hle_retired rtm_retired", "aborted_events", nullptr, "0x80" },
};

/* An event or a unit mask. */
struct libpfc_token {
    const char *string;
    bool is_number;
    uint64_t number;
};

static struct libpfc_token parse_token(const char *spec)
{
    struct libpfc_token token = { .string = spec };
    token.is_number = parse_c_integer(spec, &token.number);
    return token;
}

/* Resolves whichever of `code` and `umask` is a name. Fails unless all matching table entries give the same number. */
static bool resolve_named_token(const struct evlist *evlist, struct libpfc_token *code, struct libpfc_token *umask)
{
    const struct evtsel_field *fields = evtsel_get_fields(cpu_is_amd_or_hygon(evlist->cpu));
    struct libpfc_token *named = code->is_number ? umask : code;
    char pattern[EVENT_SPEC_SIZE + 2];
    (void)snprintf(pattern, sizeof pattern, code->is_number ? "*.%s" : "%s.*", named->string);
    bool found = false;
    for (size_t i = 0; i < event_table_get_size(evlist->table); i++) {
        struct table_event row = event_table_get_event(evlist->table, i);
        uint64_t number = evtsel_get_field(&fields[EVTSEL_FIELD_EVENT], row.encoding->config);
        if (row.encoding->fixed_mask || (code->is_number && number != code->number) ||
            !string_matches_glob(pattern, row.name))
            continue;
        if (code->is_number)
            number = evtsel_get_field(&fields[EVTSEL_FIELD_UMASK], row.encoding->config);
        if (found && number != named->number)
            return false;
        named->number = number;
        found = true;
    }
    return found;
}

static enum lookup_result parse_event_and_umask(const struct evlist *evlist, struct libpfc_token code,
                                                struct libpfc_token umask, struct hw_event *event, struct error *error)
{
    struct raw_event raw = {};
    if (!code.is_number && !umask.is_number) {
        char name[2 * EVENT_SPEC_SIZE];
        (void)snprintf(name, sizeof name, "%s.%s", code.string, umask.string);
        return lookup_hw_event(evlist, name, event, error);
    }
    if (code.is_number != umask.is_number && !resolve_named_token(evlist, &code, &umask))
        return LOOKUP_UNKNOWN;
    bool encoded = set_config_field(evlist, "event", code.number, &raw.config, error) &&
                   set_config_field(evlist, "umask", umask.number, &raw.config, error) &&
                   encode_raw_event(evlist, &raw, event, error);
    return encoded ? LOOKUP_FOUND : LOOKUP_ERROR;
}

static bool is_ambiguous(struct libpfc_token token)
{
    return char_is_digit(token.string[0]) && !string_has_prefix(token.string, "0x");
}

static enum lookup_result parse_name(const struct evlist *evlist, char *spec, bool allow_decimal,
                                     struct hw_event *event, struct error *error)
{
    enum lookup_result found = lookup_hw_event(evlist, spec, event, error);
    const char *after_dot = split_at_separator(spec, '.');
    if (found != LOOKUP_UNKNOWN || !after_dot)
        return found;
    struct libpfc_token code = parse_token(spec);
    struct libpfc_token umask = parse_token(after_dot);
    if (!allow_decimal && (is_ambiguous(code) || (umask.is_number && is_ambiguous(umask))))
        return lookup_fail(error, "nanoBench reads these numbers as hexadecimal and libpfc as decimal: write 0x");
    for (size_t i = 0; i < ARRAY_LENGTH(aliases); i++) {
        if (string_find_token(aliases[i].events, spec) < 0 || !string_equals_nocase(aliases[i].umask, after_dot))
            continue;
        code = parse_token(aliases[i].real_event ? aliases[i].real_event : spec);
        umask = parse_token(aliases[i].real_umask);
    }
    return parse_event_and_umask(evlist, code, umask, event, error);
}

enum lookup_result libpfc_parse_event(const struct evlist *evlist, const char *spec, bool allow_decimal,
                                      struct hw_event *event, struct error *error)
{
    bool edge = *spec == '*';
    size_t length = strcspn(spec, "<>");
    const char *comparison = spec + length;
    char name[EVENT_SPEC_SIZE];
    if (!copy_event_string(name, spec + edge, length - edge, error))
        return LOOKUP_ERROR;
    enum lookup_result found = parse_name(evlist, name, allow_decimal, event, error);
    if (found != LOOKUP_FOUND || (!edge && !*comparison))
        return found;

    struct raw_event raw = event_get_raw_config(event);
    if (*comparison) {
        uint64_t threshold;
        bool is_inverted = *comparison == '<';
        if ((!is_inverted && comparison[1] != '=') || !parse_c_integer(comparison + (is_inverted ? 1 : 2), &threshold))
            return lookup_fail(error, "a threshold is written >=NUMBER or <NUMBER");
        if (!set_config_field(evlist, "cmask", threshold, &raw.config, error))
            return LOOKUP_ERROR;
        raw.config = is_inverted ? raw.config | EVTSEL_INV : raw.config & ~EVTSEL_INV;
    }
    if (edge)
        raw.config |= EVTSEL_EDGE;
    return encode_raw_event(evlist, &raw, event, error) ? LOOKUP_FOUND : LOOKUP_ERROR;
}

bool libpfc_parse_config(const struct evlist *evlist, const char *spec, struct hw_event *event, struct error *error)
{
    char body[EVENT_SPEC_SIZE];
    struct parsed_metric parsed;
    if (!copy_event_string(body, spec, strlen(spec), error))
        return false;
    const char *modifiers = split_at_separator(body, ':');
    enum lookup_result found =
        libpfc_parse_event(evlist, body, true, init_single_event_metric(&parsed, nullptr), error);
    if (found == LOOKUP_UNKNOWN)
        report_unknown_event(evlist, body, error);
    if (found != LOOKUP_FOUND || !parse_event_modifiers(evlist, modifiers ? modifiers : "", &parsed, error))
        return false;
    *event = parsed.events[0];
    return true;
}
