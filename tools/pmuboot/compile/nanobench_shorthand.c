#include "tools/pmuboot/compile/nanobench_shorthand.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lib/formats/kernel_file.h"

/* Intel SDM volume 2B, "NOP". Longer ones have more prefixes. */
static void write_nop(FILE *output, unsigned long size)
{
    static const char *const encodings[] = {
        "0x90",
        "0x66,0x90",
        "0x0f,0x1f,0",
        "0x0f,0x1f,0x40,0",
        "0x0f,0x1f,0x44,0,0",
        "0x66,0x0f,0x1f,0x44,0,0",
        "0x0f,0x1f,0x80,0,0,0,0",
        "0x0f,0x1f,0x84,0,0,0,0,0",
        "0x66,0x0f,0x1f,0x84,0,0,0,0,0",
        "0x66,0x2e,0x0f,0x1f,0x84,0,0,0,0,0",
    };
    fputs(".byte ", output);
    for (; size > ARRAY_LENGTH(encodings); size--)
        fputs("0x66,", output);
    fprintf(output, "%s;", encodings[size - 1]);
}

static bool is_nop_shorthand(const char *source)
{
    return source[0] == '|' && source[1] >= '1' && source[1] <= '9';
}

/* The length of "n*|" at the start of `source`, or 0. */
static size_t get_repeat_prefix_length(const char *source)
{
    size_t digits = strspn(source, "0123456789");
    return digits && strncmp(source + digits, "*|", 2) == 0 && !is_nop_shorthand(source + digits + 1) ? digits + 2 : 0;
}

bool nanobench_expand_shorthand(const char *source, FILE *output, struct error *error)
{
    bool repeating = false;
    for (const char *cursor = source; *cursor;) {
        size_t prefix_length =
            cursor == source || !isalnum((unsigned char)cursor[-1]) ? get_repeat_prefix_length(cursor) : 0;
        if (is_nop_shorthand(cursor)) {
            char *end;
            unsigned long size = strtoul(cursor + 1, &end, 10);
            if (size > NOP_SIZE_MAX)
                return error_set(error, "'%.10s': a NOP has from 1 to %d bytes", cursor, NOP_SIZE_MAX);
            write_nop(output, size);
            cursor = end;
        } else if (prefix_length) {
            if (repeating)
                return error_set(error, "n*|x| cannot be nested");
            if (strtoull(cursor, nullptr, 10) > CODE_SIZE_MAX)
                return error_set(error, "'%.20s' is past the limit of 16 MiB of code", cursor);
            fprintf(output, ";.rept %llu;", strtoull(cursor, nullptr, 10));
            repeating = true;
            cursor += prefix_length;
        } else if (*cursor == '|' && repeating) {
            fputs(";.endr;", output);
            repeating = false;
            cursor++;
        } else {
            fputc(*cursor++, output);
        }
    }
    return !repeating || error_set(error, "n*|x| lacks its closing |");
}
