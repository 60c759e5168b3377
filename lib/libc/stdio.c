/* Formatting, by stb_sprintf. */
#include <stdarg.h>
#include <stdio.h>

#define STB_SPRINTF_IMPLEMENTATION
#include <stb/stb_sprintf.h>

int vsnprintf(char *restrict string, size_t size, const char *restrict format, va_list arguments)
{
    return stbsp_vsnprintf(string, (int)size, format, arguments);
}
