/* The subset of <string.h> that the image and the SDK runtime use. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Copies quadwords first: under emulation, each iteration of a string instruction costs the same at any size. */
void *memcpy(void *restrict destination, const void *restrict source, size_t size)
{
    void *cursor = destination;
    size_t word_count = size / 8;
    size_t bytes = size % 8;
    __asm__ volatile("rep movsq" : "+D"(cursor), "+S"(source), "+c"(word_count) : : "memory");
    __asm__ volatile("rep movsb" : "+D"(cursor), "+S"(source), "+c"(bytes) : : "memory");
    return destination;
}

void *memset(void *destination, int byte, size_t size)
{
    void *cursor = destination;
    uint64_t word = (uint8_t)byte * UINT64_C(0x0101010101010101);
    size_t word_count = size / 8;
    size_t bytes = size % 8;
    __asm__ volatile("rep stosq" : "+D"(cursor), "+c"(word_count) : "a"(word) : "memory");
    __asm__ volatile("rep stosb" : "+D"(cursor), "+c"(bytes) : "a"(word) : "memory");
    return destination;
}

void *memmove(void *destination, const void *source, size_t size)
{
    if ((uintptr_t)destination - (uintptr_t)source >= size)
        return memcpy(destination, source, size);
    while (size--)
        ((uint8_t *)destination)[size] = ((const uint8_t *)source)[size];
    return destination;
}

int memcmp(const void *a, const void *b, size_t size)
{
    for (const uint8_t *left = a, *right = b; size--; left++, right++)
        if (*left != *right)
            return *left - *right;
    return 0;
}

/* Parenthesized, like strchr below, because newer C libraries define the name as a macro. */
void *(memchr)(const void *bytes, int byte, size_t size)
{
    for (const uint8_t *cursor = bytes; size--; cursor++)
        if (*cursor == (uint8_t)byte)
            return (void *)cursor;
    return nullptr;
}

size_t strnlen(const char *string, size_t limit)
{
    size_t length = 0;
    while (length < limit && string[length])
        length++;
    return length;
}

size_t strlen(const char *string)
{
    return strnlen(string, SIZE_MAX);
}

int strncmp(const char *a, const char *b, size_t limit)
{
    for (; limit; a++, b++, limit--)
        if (*a != *b || !*a)
            return (uint8_t)*a - (uint8_t)*b;
    return 0;
}

int strcmp(const char *a, const char *b)
{
    return strncmp(a, b, SIZE_MAX);
}

char *(strchr)(const char *string, int character)
{
    for (; *string != (char)character; string++)
        if (!*string)
            return nullptr;
    return (char *)string;
}

size_t strcspn(const char *string, const char *delimiters)
{
    size_t length = 0;
    while (!strchr(delimiters, string[length]))
        length++;
    return length;
}

char *stpcpy(char *restrict destination, const char *restrict source)
{
    while ((*destination = *source++))
        destination++;
    return destination;
}

char *strndup(const char *string, size_t limit)
{
    size_t length = strnlen(string, limit);
    char *copy = malloc(length + 1);
    if (copy) {
        memcpy(copy, string, length);
        copy[length] = '\0';
    }
    return copy;
}

char *strdup(const char *string)
{
    return strndup(string, SIZE_MAX);
}
