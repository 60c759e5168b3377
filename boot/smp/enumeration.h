/* The processor table, from MP Services, checked against CPUID and the MADT. */
#pragma once

/* Fills `processors` with at least the BSP. Starts no AP. Fails if out of memory. */
[[nodiscard]] bool find_processors(void);
