#include "bench/cli/suggestions.h"

#include "lib/text/string_utils.h"

bool set_no_match_error(struct error *error, const char *noun, const char *pattern,
                        const char *(*get_name)(size_t index), const char *hint)
{
    enum { EDIT_DISTANCE_MAX = 2, SUGGESTIONS_MAX = 4 };
    char names[200] = "";
    const char *name;
    unsigned count = 0;
    for (unsigned distance = 1; distance <= EDIT_DISTANCE_MAX + 1 && !count; distance++)
        for (size_t i = 0; count < SUGGESTIONS_MAX && (name = get_name(i)); i++)
            if (distance <= EDIT_DISTANCE_MAX ? string_get_edit_distance(pattern, name) == distance
                                              : string_has_prefix(name, pattern))
                string_append_format(names, sizeof names, "%s'%s'", count++ ? " or " : "", name);
    if (count)
        return error_set(error, "no %s matches '%.80s': did you mean %s?", noun, pattern, names);
    return error_set(error, "no %s matches '%.80s': %s", noun, pattern, hint);
}
