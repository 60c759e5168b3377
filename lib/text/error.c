#include "lib/text/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_format_message(struct error *error, const char *format, ...)
{
    struct error formatted; /* An argument may point to error->message. */
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(formatted.message, sizeof formatted.message, format, arguments);
    va_end(arguments);
    *error = formatted;
}
