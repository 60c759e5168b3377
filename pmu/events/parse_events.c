#include "pmu/events/parse_events.h"

#include <string.h>

#include "lib/text/number.h"
#include "lib/text/string_utils.h"
#include "lib/text/typography.h"
#include "pmu/events/evtsel.h"
#include "pmu/events/lookup.h"

bool parse_c_integer(const char *spec, uint64_t *value)
{
    return number_scan_c_integer(&spec, value) && !*spec;
}

bool copy_event_string(char copy[EVENT_SPEC_SIZE], const char *spec, size_t length, struct error *error)
{
    size_t copied_length = 0, trimmed_length = 0;
    for (const char *end = spec + length; spec < end;) {
        size_t space_length = get_whitespace_length(spec, end);
        if (copied_length < EVENT_SPEC_SIZE - 1 && (copied_length || !space_length)) {
            copy[copied_length++] = (char)(space_length ? ' ' : *spec);
            trimmed_length = space_length ? trimmed_length : copied_length;
        } else if (!space_length) {
            copy[trimmed_length] = '\0';
            return error_set(error, "an event may have %d characters at most", EVENT_SPEC_SIZE - 1);
        }
        spec += MAX(space_length, 1);
    }
    copy[trimmed_length] = '\0';
    return true;
}

char *split_at_separator(char *spec, char separator)
{
    char *found = strchr(spec, separator);
    if (!found)
        return nullptr;
    *found = '\0';
    return found + 1;
}

bool set_config_field(const struct evlist *evlist, const char *name, uint64_t value, uint64_t *config,
                      struct error *error)
{
    const struct evtsel_field *field = evtsel_find_field(cpu_is_amd_or_hygon(evlist->cpu), name);
    if (!field)
        return error_set(error, "this CPU's event select has no field %s", name);
    if (!evtsel_set_field(field, value, config))
        return error_set(error, "%#llx is too wide for the field %s, which has %u bits", (unsigned long long)value,
                         field->name, count_set_bits(evtsel_get_field_mask(field)));
    return true;
}

/* A value of the event select register. Without its enable and ring bits, it counts in every ring, as rNNNN does. */
static bool encode_event_select(const struct evlist *evlist, uint64_t select, struct hw_event *event,
                                struct error *error)
{
    unsigned rings = (select & EVTSEL_USR ? RINGS_USER : 0) | (select & EVTSEL_OS ? RINGS_KERNEL : 0);
    if (!rings && (select & EVTSEL_CONTROL_BITS))
        return error_set(error, "this event select counts in no ring: set USR (bit 16) or OS (bit 17)");
    if (!encode_raw_event(evlist, &(struct raw_event){ .config = select & ~EVTSEL_CONTROL_BITS }, event, error))
        return false;
    event->rings = rings ? (enum ring_filter)rings : RINGS_ALL;
    return true;
}

static bool parse_event_without_terms(const struct evlist *evlist, const char *spec, const char *label,
                                      struct parsed_metric *parsed, struct error *error)
{
    struct raw_event raw = {};
    enum lookup_result found = lookup_event_or_metric(evlist, spec, parsed, error);
    if (found == LOOKUP_UNKNOWN && perf_parse_raw_config(spec, &raw.config))
        return encode_raw_event(evlist, &raw, init_single_event_metric(parsed, nullptr), error);
    if (found == LOOKUP_UNKNOWN && string_has_prefix(spec, "0x") && number_parse_u64(spec, &raw.config))
        return encode_event_select(evlist, raw.config, init_single_event_metric(parsed, nullptr), error);
    if (found == LOOKUP_UNKNOWN)
        found = nanobench_parse_event(evlist, spec, label, init_single_event_metric(parsed, nullptr), error);
    if (found == LOOKUP_UNKNOWN && !nanobench_check_syntax(spec, error))
        return false;
    if (found == LOOKUP_UNKNOWN)
        found = libpfc_parse_event(evlist, spec, false, parsed->events, error);
    if (found == LOOKUP_UNKNOWN && check_punctuation(spec, error))
        report_unknown_event(evlist, spec, error);
    return found == LOOKUP_FOUND;
}

static bool parse_event_with_modifiers(const struct evlist *evlist, char *spec, const char *label,
                                       struct parsed_metric *parsed, struct error *error)
{
    const char *modifiers;
    bool is_libpfm;
    if (!split_event_name(evlist, spec, &modifiers, &is_libpfm, error) ||
        !parse_event_without_terms(evlist, spec, label, parsed, error))
        return false;
    enum ring_filter select_rings = parsed->events[0].rings;
    return parse_name_modifiers(evlist, modifiers, is_libpfm, parsed, error) &&
           (!(parsed->events[0].rings & ~select_rings) ||
            error_set(error, "the modifiers select a ring that the event select's USR and OS bits exclude"));
}

bool parse_event(const struct evlist *evlist, const char *spec, struct parsed_metric *parsed,
                 char label[EVENT_SPEC_SIZE], struct error *error)
{
    char body[EVENT_SPEC_SIZE];
    *label = '\0';
    if (!copy_event_string(body, spec, strlen(spec), error))
        return false;
    size_t token_length = strcspn(body, " \t/");
    if (body[token_length] == '/') {
        char *terms = split_at_separator(body, '/');
        char *modifiers = split_at_separator(terms, '/');
        if (!modifiers)
            return error_set(error, "the closing / is missing");
        return perf_parse_terms(evlist, body, terms, parsed, label, error) &&
               parse_event_modifiers(evlist, modifiers, parsed, error);
    }
    /* As on a line of a nanoBench config, a name may follow the numbers. */
    if (body[token_length]) {
        if (parse_hex_digit(body[0]) < 0 || strcspn(body, ".") > strlen("0x000"))
            return error_set(error, "put a comma between events");
        if (!copy_event_string(label, body + token_length, strlen(body + token_length), error))
            return false;
        body[token_length] = '\0';
    }
    return parse_event_with_modifiers(evlist, body, label, parsed, error);
}
