/* Text shared by the help and the manual page. */
#pragma once

#define USAGE_PURPOSE "count CPU events exactly, on a core with no operating system"

#define USAGE_EXAMPLES                                                                                                 \
    "pmuboot run --asm 'imul rax, rax' --events instructions,cycles\n"                                                 \
    "pmuboot selftest --on kvm --format junit\n"                                                                       \
    "pmuboot image --plan lab.plan -o stick.img\n"                                                                     \
    "pmuboot report serial.log --format html\n"

#define USAGE_EXIT_STATUSES                                                                                            \
    "0  success\n"                                                                                                     \
    "1  a check failed, an expectation was missed, or a command gave an error\n"                                       \
    "2  bad usage, or unreadable input\n"                                                                              \
    "3  the run did not finish, or the log has gaps\n"

/* Prints the help for a command, or for all if `topic` is nullptr, and returns the exit status. */
int print_usage(const char *topic);
