/* stdio.h. Standard output and standard error both go into the mailbox. */
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "tools/sdk/runtime/format.h"
#include "tools/sdk/runtime/runtime.h"

FILE *stdout = (FILE *)&stdout;
FILE *stderr = (FILE *)&stderr;

size_t fwrite(const void *restrict bytes, size_t size, size_t count, FILE *restrict)
{
    struct mailbox *mailbox = pmuboot_mailbox;
    if (mailbox->output_size < MAILBOX_OUTPUT_SIZE)
        memcpy(mailbox->output + mailbox->output_size, bytes,
               MIN(size * count, MAILBOX_OUTPUT_SIZE - mailbox->output_size));
    mailbox->output_size += size * count;
    return count;
}

static void write_to_mailbox(struct format_sink *, const char *string, size_t length)
{
    (void)fwrite(string, 1, length, stdout);
}

static void write_to_string(struct format_sink *sink, const char *string, size_t length)
{
    if (sink->length < sink->capacity)
        memcpy(sink->buffer + sink->length, string, MIN(length, sink->capacity - sink->length));
}

int vfprintf(FILE *restrict, const char *restrict format, va_list arguments)
{
    return pmuboot_format(&(struct format_sink){ .write = write_to_mailbox }, format, arguments);
}

int vsnprintf(char *restrict string, size_t size, const char *restrict format, va_list arguments)
{
    struct format_sink sink = { .write = write_to_string, .buffer = string, .capacity = size };
    int length = pmuboot_format(&sink, format, arguments);
    if (size)
        string[MIN(sink.length, size - 1)] = '\0';
    return length;
}

int vprintf(const char *restrict format, va_list arguments)
{
    return vfprintf(stdout, format, arguments);
}

/* The body of a variadic function whose va_list counterpart is `function`. */
#define RETURN_WITH_VA_LIST(function, ...)                                                                             \
    va_list arguments;                                                                                                 \
    va_start(arguments);                                                                                               \
    int length = function(__VA_ARGS__, arguments);                                                                     \
    va_end(arguments);                                                                                                 \
    return length

int fprintf(FILE *restrict stream, const char *restrict format, ...)
{
    RETURN_WITH_VA_LIST(vfprintf, stream, format);
}

int printf(const char *restrict format, ...)
{
    RETURN_WITH_VA_LIST(vfprintf, stdout, format);
}

int sprintf(char *restrict string, const char *restrict format, ...)
{
    RETURN_WITH_VA_LIST(vsnprintf, string, INT_MAX, format);
}

int fputs(const char *restrict string, FILE *restrict stream)
{
    return (int)fwrite(string, strlen(string), 1, stream);
}

int fputc(int character, FILE *stream)
{
    unsigned char byte = (unsigned char)character;
    (void)fwrite(&byte, 1, 1, stream);
    return byte;
}

int putc(int character, FILE *stream)
{
    return fputc(character, stream);
}

int putchar(int character)
{
    return fputc(character, stdout);
}

int puts(const char *string)
{
    (void)fputs(string, stdout);
    return fputc('\n', stdout);
}

int fflush(FILE *)
{
    return 0;
}
