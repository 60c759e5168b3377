/* The formatter behind the printf family. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

struct format_sink {
    void (*write)(struct format_sink *sink, const char *string, size_t length);
    size_t length; /* Bytes written so far. */
    char *buffer;  /* For the sprintf family only. */
    size_t capacity;
};

/* Returns the output length. Aborts at an unsupported conversion such as %2$d, as later arguments cannot be located. */
int pmuboot_format(struct format_sink *sink, const char *format, va_list arguments);
