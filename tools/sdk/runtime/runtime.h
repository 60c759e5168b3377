/* Internal interface of the runtime, which is linked into the user's program. */
#pragma once

#include "lib/formats/mailbox.h"

extern struct mailbox *pmuboot_mailbox; /* Set by the loader. */

/* From entry.asm. */
[[noreturn]] void pmuboot_leave_main(int status);
void pmuboot_yield(void); /* Switches from a libpfc program to its loader. */

/* For entry.asm. */
void pmuboot_start_sample(void);
void pmuboot_start_program(void);
void pmuboot_finish(void); /* Records the last execution's exit status in the mailbox. */

extern size_t pmuboot_heap_used; /* High-water mark of the heap, in bytes. */

/* The first call saves the program's data and heap; later calls restore them. Preserves the vector registers. */
void pmuboot_restore_snapshot(struct mailbox *mailbox, size_t heap_used, bool kernel_ran, bool carries_words);

/* The loader gives a heap only to a program that has this function. */
void *pmuboot_allocate(size_t size, size_t alignment);
