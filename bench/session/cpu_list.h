/* The cores that --cpu names. */
#pragma once

#include "bench/session/session.h"

struct cpu_list {
    size_t count;
    struct core **cores; /* In ascending order, without duplicates. */
};

/* Checks the syntax of a --cpu value. Sets *cpu_max to its highest number, or 0. */
[[nodiscard]] bool cpu_list_validate(const char *string, unsigned *cpu_max, struct error *error);

/* Selects the boot core if `string` is nullptr. Call cpu_list_free after a failure too. */
[[nodiscard]] bool cpu_list_open(struct cpu_list *list, struct session *session, const char *string,
                                 struct error *error);
void cpu_list_free(struct cpu_list *list);

/* Finds another SMT thread of the same core. */
[[nodiscard]] bool core_find_sibling(unsigned cpu, unsigned *sibling);
