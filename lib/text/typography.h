/* The characters that word processors and web pages substitute for ASCII punctuation and spaces. */
#pragma once

#include "lib/text/error.h"

/* The size in bytes of the space, tab or Unicode space at `cursor`, or 0. */
size_t get_whitespace_length(const char *cursor, const char *end);

/* The ASCII equivalent of the quote at `cursor`, or '\0'. `length` receives the size in bytes of a quote, or 1. */
char get_ascii_quote(const char *cursor, const char *end, size_t *length);

/* Fails, naming the character and its replacement, if `string` begins with a typographic character. */
[[nodiscard]] bool check_first_character(const char *string, struct error *error);

/* As check_first_character, for every character of `string` outside ASCII quotes. */
[[nodiscard]] bool check_punctuation(const char *string, struct error *error);
