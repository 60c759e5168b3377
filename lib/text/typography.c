#include "lib/text/typography.h"

#include <string.h>

#include "lib/text/string_utils.h"

static const struct typographic_character {
    const char *utf8, *name;
    char ascii;
    char windows_1252; /* Or 0. */
} characters[] = {
    { "\u00a0", "a no-break space", ' ', '\xa0' },
    { "\u202f", "a narrow no-break space", ' ', 0 },
    { "\u2002", "an en space", ' ', 0 },
    { "\u2003", "an em space", ' ', 0 },
    { "\u2009", "a thin space", ' ', 0 },
    { "\u3000", "an ideographic space", ' ', 0 },
    { "\u200b", "a zero-width space", ' ', 0 },
    { "\ufeff", "a byte-order mark", ' ', 0 },
    { "\u2018", "a typographic quote", '\'', '\x91' },
    { "\u2019", "a typographic quote", '\'', '\x92' },
    { "\u201a", "a typographic quote", '\'', '\x82' },
    { "\u201c", "a typographic quote", '"', '\x93' },
    { "\u201d", "a typographic quote", '"', '\x94' },
    { "\u201e", "a typographic quote", '"', '\x84' },
    { "\u2010", "a Unicode hyphen", '-', 0 },
    { "\u2011", "a non-breaking hyphen", '-', 0 },
    { "\u2013", "an en dash", '-', '\x96' },
    { "\u2014", "an em dash", '-', '\x97' },
    { "\u2212", "a Unicode minus sign", '-', 0 },
};

static const struct typographic_character *find_character(const char *cursor, const char *end)
{
    for (size_t i = 0; (uint8_t)*cursor > INT8_MAX && i < ARRAY_LENGTH(characters); i++) {
        size_t length = strlen(characters[i].utf8);
        if ((size_t)(end - cursor) >= length && memcmp(cursor, characters[i].utf8, length) == 0)
            return &characters[i];
    }
    return nullptr;
}

size_t get_whitespace_length(const char *cursor, const char *end)
{
    const struct typographic_character *character = find_character(cursor, end);
    return character && character->ascii == ' ' ? strlen(character->utf8) : char_is_whitespace(*cursor);
}

char get_ascii_quote(const char *cursor, const char *end, size_t *length)
{
    const struct typographic_character *character = find_character(cursor, end);
    char ascii = *(character ? &character->ascii : cursor);
    bool is_quote = ascii == '\'' || ascii == '"';
    *length = is_quote && character ? strlen(character->utf8) : 1;
    return (char)(is_quote ? ascii : '\0');
}

static bool check_character(const char *string, const char *cursor, struct error *error)
{
    const struct typographic_character *character = find_character(cursor, cursor + strnlen(cursor, 3));
    /* After ASCII, these bytes cannot be the continuation of a UTF-8 sequence. */
    bool follows_ascii = cursor == string || (uint8_t)cursor[-1] <= INT8_MAX;
    for (size_t i = 0; follows_ascii && (uint8_t)*cursor > INT8_MAX && i < ARRAY_LENGTH(characters); i++)
        if (*cursor == characters[i].windows_1252)
            character = &characters[i];
    if (!character)
        return true;
    return error_set(error, "'%.80s' contains %s: replace it with ASCII %s", string, character->name,
                     character->ascii == ' '   ? "whitespace"
                     : character->ascii == '-' ? "- or --"
                                               : "' or \"");
}

bool check_first_character(const char *string, struct error *error)
{
    return check_character(string, string, error);
}

bool check_punctuation(const char *string, struct error *error)
{
    char quote = '\0';
    for (const char *cursor = string; *cursor; cursor++) {
        if (*cursor == quote)
            quote = '\0';
        else if (!quote && strchr("'\"`", *cursor))
            quote = *cursor;
        else if (!quote && !check_character(string, cursor, error))
            return false;
    }
    return true;
}
