/* Program startup and termination. */
#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/sdk/runtime/runtime.h"

/* The linker script aliases those that the user does not define to pmuboot_nothing. */
void pmuboot_setup(void);
void pmuboot_setup_once(void);
void pmuboot_kernel(void);
void pmuboot_nothing(void);
extern void (*const pmuboot_constructors[])(void);
extern void (*const pmuboot_constructors_end[])(void);

[[gnu::section(".data")]] struct mailbox *pmuboot_mailbox;

/* Shared with entry.asm. */
bool pmuboot_ran;
int pmuboot_argc, pmuboot_status;
char **pmuboot_argv;
void *pmuboot_main_stack;

static size_t initial_heap_used;

static void copy_arguments(const struct mailbox *mailbox)
{
    static char *pointers[MAILBOX_ARGUMENTS_SIZE + 1];
    static char strings[MAILBOX_ARGUMENTS_SIZE];
    memcpy(strings, mailbox->arguments, mailbox->arguments_size);
    for (char *string = strings; string < strings + mailbox->arguments_size; string += strlen(string) + 1)
        pointers[pmuboot_argc++] = string;
    pmuboot_argv = pointers;
}

void pmuboot_start_program(void)
{
    if (pmuboot_argv)
        return;
    copy_arguments(pmuboot_mailbox);
    for (void (*const *constructor)(void) = pmuboot_constructors; constructor < pmuboot_constructors_end; constructor++)
        (*constructor)();
    pmuboot_setup_once();
    initial_heap_used = pmuboot_heap_used;
    pmuboot_mailbox->first_output_size = pmuboot_mailbox->output_size;
}

void pmuboot_finish(void)
{
    struct mailbox *mailbox = pmuboot_mailbox;
    if (pmuboot_ran && pmuboot_status)
        mailbox->status = pmuboot_status;
    if (pmuboot_ran && !mailbox->has_run) {
        mailbox->has_run = true;
        mailbox->first_output_size = mailbox->output_size;
    }
    pmuboot_ran = false;
}

static bool is_defined(void (*volatile function)(void))
{
    return function != pmuboot_nothing;
}

/* Only the first sample's output is kept. Later samples overwrite each other's, so all do the same work. */
void pmuboot_start_sample(void)
{
    struct mailbox *mailbox = pmuboot_mailbox;
    bool kernel_ran = pmuboot_ran;
    pmuboot_finish();
    pmuboot_main_stack = nullptr;
    mailbox->output_size = mailbox->first_output_size;

    /* main starts from the initial state, like a new process. A kernel's setup function resets the state itself. */
    bool has_kernel = is_defined(pmuboot_kernel);
    if (mailbox->snapshot && !(has_kernel && is_defined(pmuboot_setup)))
        pmuboot_restore_snapshot(mailbox, pmuboot_heap_used, kernel_ran,
                                 has_kernel && pmuboot_heap_used == initial_heap_used);
    pmuboot_setup();
}

void abort(void)
{
    pmuboot_mailbox->aborted = true;
    __builtin_trap();
}

void exit(int status)
{
    if (pmuboot_main_stack)
        pmuboot_leave_main(status);
    pmuboot_mailbox->status = status;
    (void)puts("exit was called outside main: a kernel must return");
    abort();
}

void __assert_fail(const char *assertion, const char *file, unsigned line, const char *function)
{
    printf("%s:%u: %s: the assertion '%s' failed\n", file, line, function, assertion);
    abort();
}

int *__errno_location(void)
{
    static int error_number;
    return &error_number;
}
