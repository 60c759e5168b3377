/* The simulated cores and their shared state. This header and its implementation are independent of QEMU. */
#pragma once

#include "tools/sim/block.h"
#include "tools/sim/cache.h"
#include "tools/sim/counters.h"
#include "tools/sim/predictor.h"
#include "tools/sim/support.h"

#include <pthread.h>
#include <stdatomic.h>

enum { SIM_CORES_MAX = 1024, SIM_CONTROLS_MAX = 40, SIM_L3_COUNTERS = 6, SIM_DECODED_ENTRIES = 32768 };

/* The instrumentation that the model needs. It never decreases. */
enum sim_detail { DETAIL_NONE, DETAIL_BLOCKS, DETAIL_MEMORY };

/* Interrupts that await delivery to the core. */
enum sim_request { REQUEST_PMI = 1, REQUEST_NMI = 2, REQUEST_SMI = 4 };

struct sim_package {
    uint64_t controls[SIM_CONTROLS_MAX];
    struct sim_l3_counter {
        uint64_t select, value, total_when_read;
    } l3[SIM_L3_COUNTERS];
    uint64_t energy_epoch; /* the TSC at the first reading of energy */
};

struct sim_core {
    struct sim_machine *machine;
    struct sim_package *package;
    unsigned number;
    struct sim_cpu_model model;

    /* The current block is retired when the address of the next block shows how it ended. */
    bool counting_enabled;
    const struct sim_block *block;
    uint64_t block_address;
    unsigned retired_in_block;
    bool reached_last;
    uint64_t counts[SIGNAL_COUNT]; /* not yet added to the counters */
    uint64_t pmi_distance;         /* cycles that may accumulate in `counts` before a flush */
    uint64_t instructions, cycles, watched_count;
    uint64_t pmi_cycle; /* the value of `cycles` at which a pending overflow interrupt arrives, or 0 */
    _Atomic uint64_t llc_references, llc_misses;
    unsigned requests;

    struct sim_counters counters;
    uint64_t controls[SIM_CONTROLS_MAX];
    double speed; /* core cycles for each reference cycle */
    double reference_fraction;
    uint64_t clock_ticks, halted_at, aperf, mperf, irperf_base, jitter_seed, smi_count;

    uint64_t tsc, tsc_last_read; /* before `tsc-step` rounds them down */
    uint64_t tsc_aux;            /* IA32_TSC_AUX */
    uint64_t tsc_read_rip;       /* of the last RDTSC, or 0 if the next one returns real time */

    /* For `frontend-stall`. */
    bool in_legacy_decode;
    uint16_t cr3_write_count;
    uint64_t decoded_tags[SIM_DECODED_ENTRIES];

    struct sim_predictor predictor;
    struct sim_cache cache;
};

struct sim_machine {
    struct sim_options options;
    struct sim_dump dump;
    size_t first_dump_cpu;
    uint64_t (*read_ticks)(void);
    double tsc_hz;

    _Atomic enum sim_detail detail;
    pthread_mutex_t lock; /* serializes MSR accesses, which share package state */
    struct sim_core *_Atomic cores[SIM_CORES_MAX];
    struct sim_package *packages[SIM_CORES_MAX];
};

/* machine.c. Zero the machine first, and set `read_ticks` and `tsc_hz` before adding a core. */
bool sim_machine_open(struct sim_machine *machine, int count, char *const *arguments, char *message);
struct sim_core *sim_machine_add_core(struct sim_machine *machine, unsigned number, unsigned package);
void sim_machine_require_detail(struct sim_machine *machine, enum sim_detail detail);
void sim_machine_busy_wait(const struct sim_machine *machine, uint64_t ticks);

/* instructions.c: the instructions that the model emulates instead of QEMU. */
enum sim_msr_status sim_core_access_msr(struct sim_core *core, struct sim_msr_access *access);
bool sim_core_read_pmc(struct sim_core *core, uint32_t index, bool pce, uint64_t *value);
struct sim_leaf sim_core_execute_cpuid(const struct sim_core *core, sim_native_cpuid *native, void *vcpu, uint32_t leaf,
                                       uint32_t subleaf);

/* retire.c */
void sim_core_start_block(struct sim_core *core, const struct sim_block *block, uint64_t address);
/* Retires the current block's instructions before `index`, none of which is a branch. */
void sim_core_retire_before(struct sim_core *core, unsigned index);
/* Ends the current block. `next` is the address at which execution continues, after any interrupt or fault handler. */
void sim_core_end_block(struct sim_core *core, uint64_t next);
/* Retires instructions that belong to no block. */
void sim_core_retire_synthetic(struct sim_core *core, unsigned count);
/* Call it for each interrupt or fault, before the context changes. */
void sim_core_count_interrupt(struct sim_core *core);
void sim_core_access_memory(struct sim_core *core, uint64_t address);
void sim_core_switch_context(struct sim_core *core, unsigned context);
/* Adds the accumulated `counts` to the counters. */
void sim_core_flush_counts(struct sim_core *core);
/* Updates `counting_enabled` and `pmi_distance` after a change to the counters or to `tsc_read_rip`. */
void sim_core_update_tracing(struct sim_core *core);

/* clocks.c: the TSC, APERF, MPERF, IRPERF, energy and the SMI count. */
enum sim_msr_status sim_clocks_access_msr(struct sim_core *core, struct sim_msr_access *access);
/* RDTSC at `rip`. With `simulate`, the TSC follows the simulated cycles from here to the next RDTSC. */
uint64_t sim_clocks_read_tsc(struct sim_core *core, uint64_t rip, bool simulate);
/* Advances the TSC by `cycles` core cycles, and returns the elapsed reference cycles. */
uint64_t sim_clocks_advance(struct sim_core *core, uint64_t cycles);
void sim_clocks_update(struct sim_core *core);
void sim_clocks_halt(struct sim_core *core);
void sim_clocks_wake(struct sim_core *core);

/* controls.c: turbo, P-states, prefetchers, temperature, and registers that only hold a value. */
void sim_controls_reset(struct sim_core *core, bool reset_package);
enum sim_msr_status sim_controls_access_msr(struct sim_core *core, struct sim_msr_access *access);
double sim_controls_get_speed(const struct sim_core *core);
unsigned sim_controls_get_base_ratio(const struct sim_core *core);
bool sim_controls_is_turbo_hidden(const struct sim_core *core);
bool sim_controls_is_irperf_enabled(const struct sim_core *core);

/* l3.c: the L3 counters of Zen. */
enum sim_msr_status sim_l3_access_msr(struct sim_core *core, struct sim_msr_access *access);
bool sim_l3_read_pmc(struct sim_core *core, uint32_t index, uint64_t *value);
