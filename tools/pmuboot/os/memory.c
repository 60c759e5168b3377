#include "tools/pmuboot/os/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "tools/pmuboot/os/print_error.h"

void *check_allocation(void *memory)
{
    if (memory)
        return memory;
    print_error("out of memory");
    exit(STATUS_INCOMPLETE);
}

void *xrealloc(void *memory, size_t size)
{
    return check_allocation(realloc(memory, MAX(size, 1)));
}

void *xzalloc(size_t size)
{
    return check_allocation(calloc(MAX(size, 1), 1));
}

char *xstrdup(const char *string)
{
    return check_allocation(strdup(string));
}

[[gnu::format(printf, 1, 0)]] static char *string_vprintf(const char *format, va_list arguments)
{
    char *string;
    return check_allocation(vasprintf(&string, format, arguments) < 0 ? nullptr : string);
}

char *string_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *string = string_vprintf(format, arguments);
    va_end(arguments);
    return string;
}

void *grow_array(void *array, size_t count, size_t item_size)
{
    bool full = (count & (count - 1)) == 0; /* The capacity is `count` rounded up to a power of two. */
    return full ? xrealloc(array, MAX(2 * count, 1) * item_size) : array;
}

void string_vector_append(struct string_vector *vector, const char *format, ...)
{
    vector->items = xrealloc(vector->items, (vector->count + 2) * sizeof *vector->items);
    va_list arguments;
    va_start(arguments, format);
    vector->items[vector->count++] = string_vprintf(format, arguments);
    va_end(arguments);
    vector->items[vector->count] = nullptr;
}

void string_vector_append_all(struct string_vector *vector, const char *const *strings)
{
    for (; strings && *strings; strings++)
        string_vector_append(vector, "%s", *strings);
}

void string_vector_free(struct string_vector *vector)
{
    for (size_t i = 0; i < vector->count; i++)
        free(vector->items[i]);
    free(vector->items);
    *vector = (struct string_vector){};
}
