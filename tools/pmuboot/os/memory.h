/* Allocation. On failure these functions print "out of memory" and exit with STATUS_INCOMPLETE. */
#pragma once

#include "lib/math/base.h"

/* Returns `memory`, the result of any other allocator, unless it is nullptr. */
void *check_allocation(void *memory);

void *xrealloc(void *memory, size_t size);
void *xzalloc(size_t size); /* Zero-filled. */
char *xstrdup(const char *string);
PRINTF_LIKE(1) char *string_printf(const char *format, ...);

/* Returns `array`, reallocated if necessary to hold `count` + 1 items. An empty array is nullptr. */
void *grow_array(void *array, size_t count, size_t item_size);

/* An owning array of strings, usable as an argv. A zero-initialized vector is empty. */
struct string_vector {
    char **items; /* Terminated by nullptr, unless it is nullptr itself. */
    size_t count;
};

PRINTF_LIKE(2) void string_vector_append(struct string_vector *vector, const char *format, ...);
void string_vector_append_all(struct string_vector *vector, const char *const *strings); /* Up to a nullptr. */
void string_vector_free(struct string_vector *vector);                                   /* Leaves it empty. */
