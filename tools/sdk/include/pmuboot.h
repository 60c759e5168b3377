/* Declares a C kernel for `pmuboot run --file NAME.c`:
 *
 *     PMUBOOT_SETUP { fill(array); }
 *     PMUBOOT_KERNEL(sort) { quicksort(array); }
 *
 * There is no C library but this, declared by the usual headers:
 *     printf fprintf vprintf vfprintf sprintf snprintf vsnprintf puts fputs putchar putc fputc fwrite fflush
 *     malloc calloc realloc aligned_alloc posix_memalign free
 *     memcpy memmove memset memcmp memchr strlen strnlen strcmp strncmp strchr strcspn strcpy stpcpy strdup strndup
 *     atoi atol strtol strtoll strtoul strtoull qsort rand srand getopt exit abort assert errno
 * A definition of your own replaces any of them. printf shows a long double as a double, rounds a tie away from zero,
 * and aborts at %n, wide strings and numbered arguments. */
#ifndef PMUBOOT_H
#define PMUBOOT_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Defines the measured function, which runs once per sample. A file defines either one kernel or main. */
#define PMUBOOT_KERNEL(name)                                                                                           \
    __attribute__((used, section(".pmuboot.name"), aligned(1))) static const char pmuboot_name[] = #name;              \
    __attribute__((noinline)) void name(void);                                                                         \
    __attribute__((used, alias(#name))) void pmuboot_kernel(void);                                                     \
    void name(void)

/* Defines a function that runs, unmeasured, before each sample. */
#define PMUBOOT_SETUP                                                                                                  \
    __attribute__((used)) void pmuboot_setup(void);                                                                    \
    void pmuboot_setup(void)

/* Defines a function that runs once, unmeasured. Every sample starts from the data and heap that it leaves. */
#define PMUBOOT_SETUP_ONCE                                                                                             \
    __attribute__((used)) void pmuboot_setup_once(void);                                                               \
    void pmuboot_setup_once(void)

/* Forces the compiler to compute `value` and to complete earlier stores. Emits no instruction. */
#define PMUBOOT_KEEP(value)                                                                                            \
    __extension__({                                                                                                    \
        __auto_type pmuboot_kept = (value);                                                                            \
        if (PMUBOOT_IS_IN_XMM_(pmuboot_kept))                                                                          \
            __asm__ volatile(""                                                                                        \
                             :                                                                                         \
                             : "v"(__builtin_choose_expr(PMUBOOT_IS_IN_XMM_(pmuboot_kept), pmuboot_kept, 0.0))         \
                             : "memory");                                                                              \
        else                                                                                                           \
            __asm__ volatile("" : : PMUBOOT_ANYWHERE_(pmuboot_kept) : "memory");                                       \
    })

/* A region has its own results: the sum over all its BEGIN/END pairs. Different regions may nest and overlap, but a
 * region must not be re-entered recursively. `name` consists of letters, digits and underscores, without quotes. A
 * marker orders only memory accesses, so apply PMUBOOT_KEEP to a result before PMUBOOT_END. */
#define PMUBOOT_BEGIN(name) PMUBOOT_MARK_("<", #name, "0xe0b513b1c2813f04")
#define PMUBOOT_END(name)   PMUBOOT_MARK_(">", #name, "0xf0b513b1c2813f04")

/* --- Implementation of the macros above. --- */

/* The file is compiled once for each region, and once for none. */
#ifndef PMUBOOT_MEASURED_REGION
#define PMUBOOT_MEASURED_REGION ""
#endif

#define PMUBOOT_MARK_TEXT_(side, name, marker)                                                                         \
    ".pushsection .pmuboot.regions, \"a\"\n.asciz \"" side name "\"\n.popsection\n"                                    \
    ".ifc region_" name ",region_" PMUBOOT_MEASURED_REGION "\n.quad " marker "\n.endif"

/* GCC moves arithmetic down to its first use within a basic block, and clang into a later block. So only GCC gets a
 * jump, which is never taken. */
#ifdef __clang__
#define PMUBOOT_MARK_(side, name, marker) __asm__ volatile(PMUBOOT_MARK_TEXT_(side, name, marker) : : : "memory")
#else
#define PMUBOOT_MARK_(side, name, marker)                                                                              \
    __extension__({                                                                                                    \
        __label__ pmuboot_marked;                                                                                      \
        __asm__ goto(PMUBOOT_MARK_TEXT_(side, name, marker) : : : "memory" : pmuboot_marked);                          \
    pmuboot_marked:;                                                                                                   \
    })
#endif

#if defined __AVX512F__
#define PMUBOOT_VECTOR_BYTES_ 64
#elif defined __AVX__
#define PMUBOOT_VECTOR_BYTES_ 32
#else
#define PMUBOOT_VECTOR_BYTES_ 16
#endif

#define PMUBOOT_IS_LIKE_(value, sample) (__builtin_classify_type(value) == __builtin_classify_type(sample))
#define PMUBOOT_IS_IN_XMM_(value)                                                                                      \
    (PMUBOOT_IS_LIKE_(value, 0.0) ? sizeof(value) <= 8                                                                 \
                                  : PMUBOOT_IS_LIKE_(value, *(pmuboot_vector *)0) && sizeof(value) >= 16 &&            \
                                        sizeof(value) <= PMUBOOT_VECTOR_BYTES_)
#define PMUBOOT_ANYWHERE_ "r,m"
typedef float pmuboot_vector __attribute__((vector_size(16)));

#endif
