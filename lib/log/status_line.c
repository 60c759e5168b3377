#include "lib/log/status_line.h"

#include <stdio.h>
#include <string.h>

#include "lib/log/record_line.h"
#include "lib/text/string_utils.h"

void mask_record_markers(char *text)
{
    for (; (text = strchr(text, RECORD_MARKER[0])); text++) {
        size_t length = text[1] == RECORD_MARKER[1] ? 2 : 0;
        while (length && char_is_digit(text[length]))
            length++;
        if (length > 2 && text[length] == ':')
            text[1] = lowercase_char(text[1]);
    }
}

static const char *get_work_name(const struct record *record)
{
    if (record_has_type(record, "progress"))
        return record_get_value(record, "next");
    if (record_has_type(record, "start") || record_has_type(record, "result"))
        return record_get_value(record, "kernel");
    if (record_has_type(record, "check"))
        return record_get_value(record, "kernel") ? nullptr : "selftest";
    return record_has_type(record, "kernel") ? nullptr : record_get_value(record, "study");
}

static void append_bar(struct status_line *status, const struct record *progress)
{
    static const char cells[] = "####################....................";
    enum { BAR_WIDTH = sizeof cells / 2 };
    double done, total;
    if (!record_get_real(progress, "done", &done) || !record_get_real(progress, "total", &total) || total <= 0)
        return;
    int percent = (int)(100 * MIN(MAX(done / total, 0), 1));
    string_append_format(status->text, sizeof status->text, " [%.*s] %d%%", BAR_WIDTH,
                         cells + BAR_WIDTH - percent * BAR_WIDTH / 100, percent);
}

bool status_line_update(struct status_line *status, const struct record *record)
{
    if (record_has_type(record, "end"))
        *status = (struct status_line){};
    const char *work_name = get_work_name(record);
    if (!work_name)
        return false;
    char name[sizeof status->name] = "";
    for (size_t i = 0; i < STATUS_NAME_MAX && work_name[i]; i++)
        name[i] = (char)(work_name[i] >= ' ' && work_name[i] <= '~' ? work_name[i] : '?');
    mask_record_markers(name);
    if (strcmp(name, status->name) == 0 && !record_has_type(record, "progress"))
        return record_has_type(record, "start");
    memcpy(status->name, name, sizeof name);
    (void)snprintf(status->text, sizeof status->text, "%s %s",
                   record_has_type(record, "result") ? "measured" : "running", name);
    append_bar(status, record);
    return true;
}
