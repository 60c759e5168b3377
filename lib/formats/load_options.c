#include "lib/formats/load_options.h"

#include <stdlib.h>
#include <string.h>

#include "lib/text/string_utils.h"
#include "lib/text/utf16.h"

static char *skip_whitespace(char *string)
{
    while (*string && (uint8_t)*string <= ' ')
        string++;
    return string;
}

/* 8-bit text and binary data, read as UCS-2, start with a control code or a non-ASCII character. */
static bool is_text(const char *string)
{
    if ((uint8_t)*string > '~')
        return false;
    for (; *string; string++)
        if ((uint8_t)*string < ' ' && !strchr("\t\r\n", *string))
            return false;
    return true;
}

/* The shell and iPXE put the name first; GRUB, systemd-boot and boot entries do not. */
static char *skip_program_name(char *string, bool has_program_name)
{
    char *token = string + (*string == '"');
    char *end = token + strcspn(token, token == string ? " \t\r\n;" : "\"");
    char after = *end;
    *end = '\0';
    has_program_name |= string_matches_glob("*.efi", token) || string_equals_nocase(token, "pmuboot");
    *end = after;
    return has_program_name ? skip_whitespace(end + (after == '"')) : string;
}

/* Quotes that protect a semicolon from a boot script may be passed on to the image. */
static char *strip_quotes(char *string)
{
    char *close = *string == '"' || *string == '\'' ? strchr(string + 1, *string) : nullptr;
    if (!close || *skip_whitespace(close + 1))
        return string;
    *close = '\0';
    return skip_whitespace(string + 1);
}

static void split_commands(char *string)
{
    for (char quote = '\0'; *string; string++) {
        if (*string == quote)
            quote = '\0';
        else if (!quote && (*string == '"' || *string == '\''))
            quote = *string;
        else if (!quote && *string == ';')
            *string = '\n';
    }
}

enum load_options_kind parse_load_options(const void *bytes, size_t size, bool has_program_name, char **plan)
{
    size_t bom_size = bytes && size >= 2 && memcmp(bytes, "\xff\xfe", 2) == 0 ? 2 : 0;
    size_t length;
    char *string = bytes
                       ? convert_utf16_to_utf8((const uint8_t *)bytes + bom_size, (size - bom_size) / 2, false, &length)
                       : nullptr;
    if (!string)
        return LOAD_OPTIONS_NONE;
    if (!is_text(string)) {
        free(string);
        return LOAD_OPTIONS_BINARY;
    }
    char *commands = strip_quotes(skip_program_name(skip_whitespace(string), has_program_name));
    if (!*commands) {
        free(string);
        return LOAD_OPTIONS_NONE;
    }
    split_commands(commands);
    *plan = memmove(string, commands, strlen(commands) + 1);
    return LOAD_OPTIONS_TEXT;
}
