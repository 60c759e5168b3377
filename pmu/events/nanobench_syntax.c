/* nanoBench's event specifications and config files. */
#include <string.h>

#include "lib/text/number.h"
#include "lib/text/string_utils.h"
#include "lib/text/typography.h"
#include "pmu/events/evtsel.h"
#include "pmu/events/msr_events.h"
#include "pmu/events/parse_events.h"

static const struct nanobench_modifier {
    const char *name;
    bool has_value;
    const char *field; /* Of the event select, or nullptr. */
    uint16_t msr;
} modifiers[] = {
    { "CMSK", true, "cmask", 0 },
    { "EDG", false, "edge", 0 },
    { "INV", false, "inv", 0 },
    { "AnyT", false, "any", 0 },
    { "MSR_3F6H", true, nullptr, MSR_PEBS_LD_LAT },
    { "MSR_PF", true, nullptr, MSR_PEBS_FRONTEND },
    { "MSR_RSP0", true, nullptr, MSR_OFFCORE_RSP_0 },
    { "MSR_RSP1", true, nullptr, MSR_OFFCORE_RSP_1 },
    { "CTR", true, nullptr, 0 },
    { "TakenAlone", false, nullptr, 0 },
};

struct nanobench_event_spec {
    struct raw_event raw;
    bool pinned, exclusive;
    uint64_t counter;
};

static bool scan_hex(const char **cursor, uint64_t *value)
{
    string_skip_prefix(cursor, "0x");
    return number_scan_digits(cursor, 16, value);
}

/* Returns nullptr on error. */
static const struct nanobench_modifier *parse_modifier(char *spec, uint64_t *value, struct error *error)
{
    const char *digits = split_at_separator(spec, '=');
    *value = 1;
    for (const struct nanobench_modifier *modifier = modifiers; modifier < modifiers + ARRAY_LENGTH(modifiers);
         modifier++) {
        if (!string_equals_nocase(modifier->name, spec))
            continue;
        if (modifier->has_value == (digits != nullptr) && (!digits || parse_c_integer(digits, value)))
            return modifier;
        error_format_message(error, "%s takes %s", modifier->name, modifier->has_value ? "=NUMBER" : "no value");
        return nullptr;
    }
    error_format_message(error,
                         "unknown modifier %s: there are CMSK=, EDG, INV, AnyT, CTR=, TakenAlone, "
                         "MSR_3F6H=, MSR_PF=, MSR_RSP0= and MSR_RSP1=",
                         spec);
    return nullptr;
}

bool nanobench_check_syntax(const char *spec, struct error *error)
{
    enum { CODE_DIGITS_MAX = 3, UMASK_DIGITS_MAX = 2 };
    char code[EVENT_SPEC_SIZE];
    if (!copy_event_string(code, spec, strcspn(spec, ": \t<>"), error))
        return false;
    char *umask = split_at_separator(code, '.');
    char *modifier = umask ? split_at_separator(umask, '.') : nullptr;
    bool has_digit = umask && (code[strcspn(code, "0123456789")] || umask[strcspn(umask, "0123456789")]);
    /* Some names, such as DIV.AR, are as short as a code. */
    if (!has_digit || strlen(code) > CODE_DIGITS_MAX || strlen(umask) > UMASK_DIGITS_MAX)
        return true;
    uint64_t value;
    const char *numbers[] = { code, umask };
    for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++) {
        const char *cursor = numbers[i];
        if (!scan_hex(&cursor, &value) || *cursor)
            return error_set(error, "the %s '%s' is not a hexadecimal number", i ? "unit mask" : "event code",
                             numbers[i]);
    }
    for (char *next; modifier; modifier = next) {
        next = split_at_separator(modifier, '.');
        if (!parse_modifier(modifier, &value, error))
            return false;
    }
    return true;
}

static bool apply_modifier(const struct evlist *evlist, char *spec, struct nanobench_event_spec *event_spec,
                           struct error *error)
{
    uint64_t value;
    const struct nanobench_modifier *modifier = parse_modifier(spec, &value, error);
    if (!modifier)
        return false;

    struct raw_event *raw = &event_spec->raw;
    if (modifier->field)
        return set_config_field(evlist, modifier->field, value, &raw->config, error);
    if (modifier->msr && raw->has_extra_value)
        return error_set(error, "an event has one extra MSR at most");
    if (modifier->msr) {
        *raw = (struct raw_event){ raw->config, true, value, modifier->msr };
    } else if (modifier->has_value) {
        event_spec->pinned = true;
        event_spec->counter = value;
    } else {
        event_spec->exclusive = true;
    }
    return true;
}

/* Many published config lines omit the extra MSR value that their event name implies. */
static void fill_missing_extra_value(const struct evlist *evlist, const char *name, struct hw_event *event)
{
    const struct event_encoding *named = find_event_encoding(evlist, name);
    if (named && named->extra_reg.msr && !((named->config ^ event->config) & ~EVTSEL_UMASK) &&
        (named->config == event->config || named->extra_reg.msr == MSR_OFFCORE_RSP_1))
        encode_table_event(evlist, named, event);
}

enum lookup_result nanobench_parse_event(const struct evlist *evlist, const char *spec, const char *name,
                                         struct hw_event *event, struct error *error)
{
    uint64_t code;
    uint64_t umask;
    if (!scan_hex(&spec, &code) || *spec++ != '.' || !scan_hex(&spec, &umask) || (*spec && *spec != '.'))
        return LOOKUP_UNKNOWN;
    struct nanobench_event_spec event_spec = {};
    char modifier_list[EVENT_SPEC_SIZE];
    if (!set_config_field(evlist, "event", code, &event_spec.raw.config, error) ||
        !set_config_field(evlist, "umask", umask, &event_spec.raw.config, error) ||
        !copy_event_string(modifier_list, spec, strlen(spec), error))
        return LOOKUP_ERROR;
    for (char *modifier = split_at_separator(modifier_list, '.'), *next; modifier; modifier = next) {
        next = split_at_separator(modifier, '.');
        if (!apply_modifier(evlist, modifier, &event_spec, error))
            return LOOKUP_ERROR;
    }
    if (!encode_raw_event(evlist, &event_spec.raw, event, error))
        return LOOKUP_ERROR;
    if (event->flags & EVENT_NEEDS_EXTRA_VALUE)
        fill_missing_extra_value(evlist, name, event);
    if (event_spec.exclusive && (event->counter_mask &= GENERAL_COUNTERS))
        event->flags |= EVENT_EXCLUSIVE;
    return !event_spec.pinned || pin_event_to_counter(event, event_spec.counter, error) ? LOOKUP_FOUND : LOOKUP_ERROR;
}

/* A line may also use any syntax that --events accepts. */
static bool add_config_line(struct evlist *evlist, const char *path, const struct line_reader *reader,
                            struct error *error)
{
    char line[EVENT_SPEC_SIZE];
    char name[EVENT_SPEC_SIZE];
    char label[EVENT_SPEC_SIZE] = "";
    struct error cause;
    bool is_complete = copy_event_string(line, reader->text, reader->length, &cause);
    if (!*line || *line == '#')
        return true;
    size_t token_length = strcspn(line, " \t");
    char writes[EVENT_SPEC_SIZE] = "";
    if (string_has_prefix(line, "msr_") && memchr(line, '=', token_length)) {
        memcpy(writes, line, token_length);
        if (!copy_event_string(name, line + token_length, strlen(line + token_length), error))
            return false;
        memcpy(line, name, sizeof line);
        token_length = strcspn(line, " \t");
    }
    if (!copy_event_string(name, line + token_length, strcspn(line + token_length, "#"), error))
        return false;
    line[token_length] = '\0';

    struct parsed_metric parsed;
    enum lookup_result found =
        is_complete ? nanobench_parse_event(evlist, line, name, init_single_event_metric(&parsed, nullptr), &cause)
                    : LOOKUP_ERROR;
    bool is_valid =
        found == LOOKUP_FOUND || (found == LOOKUP_UNKNOWN && parse_event(evlist, line, &parsed, label, &cause));
    if (is_valid && (!*writes || msr_event_add_writes(&parsed, writes, &cause)))
        return evlist_add_metric(evlist, *name ? name : *label ? label : line, &parsed, error);
    struct error line_error;
    error_format_message(&line_error, "%s line %u: %s", path, reader->line_number, cause.message);
    evlist->unknown_name_count++;
    return evlist_add_error(evlist, *name ? name : line, line_error.message, error);
}

static bool check_encoding(const char *path, const char *contents, size_t size, struct error *error)
{
    return !memchr(contents, '\0', size) ||
           error_set(error, "%s is not ASCII or UTF-8 text; if it is UTF-16, save it as UTF-8", path);
}

bool evlist_parse_config_file(struct evlist *evlist, const char *path, const char *contents, size_t size,
                              struct error *error)
{
    size_t initial_count = evlist->metric_count;
    if (!check_encoding(path, contents, size, error))
        return false;
    for (struct line_reader reader = create_line_reader(contents, size); line_reader_read_line(&reader);)
        if (!add_config_line(evlist, path, &reader, error))
            return false;
    return evlist->metric_count > initial_count || error_set(error, "%s names no event", path);
}

bool nanobench_check_config_file(const char *path, const char *contents, size_t size, struct error *error)
{
    bool has_event = false;
    if (!check_encoding(path, contents, size, error))
        return false;
    for (struct line_reader reader = create_line_reader(contents, size); line_reader_read_line(&reader);) {
        char line[EVENT_SPEC_SIZE];
        bool is_complete = copy_event_string(line, reader.text, reader.length, error);
        if (!*line || *line == '#')
            continue;
        has_event = true;
        split_at_separator(line, ' ');
        if (!is_complete || !check_punctuation(line, error) || !nanobench_check_syntax(line, error))
            return error_set(error, "%s line %u: %s", path, reader.line_number, error->message);
    }
    return has_event || error_set(error, "%s names no event", path);
}
