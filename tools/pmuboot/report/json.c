/* JSON Lines. Numbers are copied digit for digit, so they keep all 64 bits. */
#include "tools/pmuboot/report/escape.h"
#include "tools/pmuboot/report/writer.h"

static void write_json(void *, FILE *output, const struct boot_origin *origin, const struct record *record)
{
    char line[ESCAPED_RECORD_SIZE];
    char *out = append_unescaped(append_unescaped(line, "{\"type\":\""), record->type);
    *out++ = '"';
    for (const struct record_field *field = record->fields; field < record->fields + record->field_count; field++) {
        *out++ = ',';
        *out++ = '"';
        out = append_unescaped(out, field->key);
        if (record_is_same_name(field->key, "type") || record_is_same_name(field->key, "boot"))
            *out++ = '_';
        *out++ = '"';
        *out++ = ':';
        if (field->kind == RECORD_STRING) {
            *out++ = '"';
            out = escape_json(out, field->value);
            *out++ = '"';
        } else {
            out = append_unescaped(out, field->value);
        }
    }
    if (origin->boot_number)
        out = append_unescaped(append_unescaped(append_unescaped(out, ",\"boot\":\""), origin->boot_id), "\"");
    write_span(output, line, append_unescaped(out, "}\n"));
}

const struct report_writer json_writer = { .write = write_json };
