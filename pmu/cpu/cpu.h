/* The CPU interface, chosen at link time: boot/cpu/cpu_access.asm in the image; on Linux, the real CPU or a replayed
 * dump. Each call acts on the current CPU. In the image, the guarded calls require an acquired CPU. */
#pragma once

#include "lib/math/base.h"

struct cpuid {
    uint32_t eax, ebx, ecx, edx;
};

/* Executes CPUID without a range check. Most callers need read_cpuid_leaf. */
struct cpuid cpu_read_cpuid(uint32_t leaf, uint32_t subleaf);

/* The guarded calls return CPU_OK or an exception vector, which can be 0. */
enum { CPU_OK = -1 };

[[nodiscard]] int cpu_read_msr(uint32_t address, uint64_t *value);
[[nodiscard]] int cpu_write_msr(uint32_t address, uint64_t value);
[[nodiscard]] int cpu_read_pmc(uint32_t index, uint64_t *value);

/* The time-stamp counter, fenced on both sides. */
uint64_t cpu_read_tsc(void);
