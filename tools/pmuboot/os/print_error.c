#include "tools/pmuboot/os/print_error.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

void print_error(const char *format, ...)
{
    char message[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "pmuboot: %s\n", message);
}
