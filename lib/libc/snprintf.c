/* Shared by the image and the SDK runtime, each of which has its own vsnprintf. */
#include <stdarg.h>
#include <stdio.h>

int snprintf(char *restrict string, size_t size, const char *restrict format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(string, size, format, arguments);
    va_end(arguments);
    return length;
}
