/* The Linux implementation of pmu/cpu/cpu.h. Until a dump is loaded, CPUID executes on the current CPU and every MSR
 * access fails. */
#pragma once

#include "lib/text/error.h"
#include "pmu/cpu/cpu.h"

enum { REPLAY_FIRST_CPU = -1, REPLAY_FILE_SIZE_MAX = 16 * MIB };

/* Replays one `CPU n:` block of the output of `cpuid -r`. After a failure nothing is replayed. */
[[nodiscard]] bool replay_load_cpuid(const char *contents, size_t size, int cpu, struct error *error);

/* Adds MSRs from lines of `ADDRESS VALUE` or `ADDRESS fault`. These MSRs are writable; all others fault. */
[[nodiscard]] bool replay_load_msrs(const char *contents, size_t size, struct error *error);

/* Discards the dump, so that CPUID executes on the current CPU again. */
void replay_clear_dump(void);
