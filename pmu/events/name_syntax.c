/* Other tools' spellings of the names in the event tables. */
#include <stdio.h>
#include <string.h>

#include "lib/text/string_utils.h"
#include "pmu/events/parse_events.h"
#include "pmu/events/table.h"

const struct event_encoding *find_event_encoding(const struct evlist *evlist, const char *name)
{
    static const char *const table_stems[] = { "OFFCORE_RESPONSE", "OCR" };
    const struct event_encoding *encoding = event_table_find_encoding(evlist->table, name);
    if (encoding || !(string_skip_prefix(&name, table_stems[0]) || string_skip_prefix(&name, table_stems[1])))
        return encoding;
    /* The suffix selects one of two equivalent MSRs, which the scheduler assigns. */
    if (!string_skip_prefix(&name, "_0"))
        string_skip_prefix(&name, "_1");
    for (size_t i = 0; !encoding && i < ARRAY_LENGTH(table_stems); i++) {
        char table_name[EVENT_SPEC_SIZE];
        (void)snprintf(table_name, sizeof table_name, "%s%s", table_stems[i], name);
        encoding = event_table_find_encoding(evlist->table, table_name);
    }
    return encoding;
}

/* Rewrites "STEM:request=R:response=S" in place as "STEM.R.S". */
static void join_offcore_terms(char *spec)
{
    static const char *const keys[] = { ":request=", ":response=" };
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
        char *colon = strchr(spec, ':');
        const char *value = colon;
        if (!colon || !string_skip_prefix(&value, keys[i]))
            return;
        *colon = '.';
        memmove(colon + 1, value, strlen(value) + 1);
    }
}

/* Rewrites the longest "EVENT:UMASK[:UMASK]..." that the table has with dots. Returns whether there is one. */
static bool join_unit_masks(const struct evlist *evlist, char *spec)
{
    char name[EVENT_SPEC_SIZE];
    size_t joined_length = 0;
    stpcpy(name, spec);
    for (char *colon = strchr(name, ':'), *next; colon; colon = next) {
        *colon = '.';
        if ((next = strchr(colon, ':')))
            *next = '\0';
        if (find_event_encoding(evlist, name))
            joined_length = strlen(name);
    }
    memcpy(spec, name, joined_length);
    return joined_length != 0;
}

/* libpfm4 would combine the unit masks of L2_LINES_IN:E:S, and S is also one of perf's modifiers. */
static bool check_single_unit_mask(const struct evlist *evlist, const char *name, const char *modifiers,
                                   struct error *error)
{
    for (size_t length; *modifiers; modifiers += length + (modifiers[length] == ':')) {
        char other[EVENT_SPEC_SIZE];
        length = strcspn(modifiers, ":");
        (void)snprintf(other, sizeof other, "%.*s.%.*s", (int)strcspn(name, "."), name, (int)length, modifiers);
        if (find_event_encoding(evlist, other))
            return error_set(error, "%.*s is a second unit mask: combine unit masks with :umask=NUMBER", (int)length,
                             modifiers);
    }
    return true;
}

bool split_event_name(const struct evlist *evlist, char *spec, const char **modifiers, bool *is_libpfm,
                      struct error *error)
{
    join_offcore_terms(spec);
    *is_libpfm = join_unit_masks(evlist, spec);
    *modifiers = split_at_separator(spec, ':');
    if (!*modifiers)
        *modifiers = "";
    return check_single_unit_mask(evlist, spec, *modifiers, error);
}
