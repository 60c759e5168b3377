/* CPU enumeration and dispatch, for bench/platform/platform.h. */
#pragma once

#include "lib/text/error.h"

struct smp_callbacks {
    void (*poll_input)(
        void); /* After the BSP was acquired for over 50 ms, before the firmware's timer events resume. */
    void (*print_stage)(const char *stage); /* Before the APs start. */
};

/* Enumerates the CPUs. The APs stay with the firmware until a task needs one. */
[[nodiscard]] bool smp_find_cpus(struct smp_callbacks callback_table, struct error *error);

/* The CPUs that the MADT lists and MP Services do not offer. */
unsigned smp_get_unavailable_cpu_count(void);

/* Makes later tasks on the BSP start the APs if one is its SMT sibling, because the firmware may leave that spinning.
 */
void smp_enable_sibling_parking(void);

/* Returns the APs to the firmware. Safe after a failure. */
void smp_stop_cpus(void);
