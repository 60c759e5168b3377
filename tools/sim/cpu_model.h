/* The hardware features of one CPU of a dump, which can differ from what its CPUID enumerates. */
#pragma once

#include "tools/sim/cpuid_dump.h"
#include "tools/sim/options.h"

/* Microarchitectures that differ in the modelled events or registers. One bit each, so that tables can use masks. */
enum sim_uarch {
    OTHER_INTEL = 1 << 0,
    CORE2 = 1 << 1,
    NEHALEM = 1 << 2,
    SANDY_BRIDGE = 1 << 3,
    HASWELL = 1 << 4,
    BROADWELL = 1 << 5,
    SKYLAKE = 1 << 6,
    ICE_LAKE = 1 << 7,
    GOLDEN_COVE = 1 << 8,
    LION_COVE = 1 << 9,
    COUGAR_COVE = 1 << 10, /* and Coyote Cove */
    SILVERMONT = 1 << 11,
    GOLDMONT = 1 << 12,
    TREMONT = 1 << 13,
    GRACEMONT = 1 << 14,
    CRESTMONT = 1 << 15,
    SKYMONT = 1 << 16,
    DARKMONT = 1 << 17, /* and Arctic Wolf */
    K10 = 1 << 18,
    BULLDOZER = 1 << 19,
    ZEN1 = 1 << 20,
    ZEN2 = 1 << 21,
    ZEN3 = 1 << 22,
    ZEN4 = 1 << 23,
    ZEN5 = 1 << 24,
};

#define UARCH_RANGE(first, last) (2U * (last) - (first))
#define ANY_INTEL                UARCH_RANGE(OTHER_INTEL, DARKMONT)
#define ANY_AMD                  UARCH_RANGE(K10, ZEN5)
#define ANY_ZEN                  UARCH_RANGE(ZEN1, ZEN5)

#define LEAF_7_AVX512F FLAG(16)
#define XCR0_AVX512    SPAN(7, 5)

/* Counters are numbered by their bits in Intel's global registers. */
enum { SIM_FIRST_FIXED = 32, SIM_GENERAL_MAX = 16, SIM_COUNTER_COUNT = SIM_FIRST_FIXED + 7 };

struct sim_cpu_model {
    const struct sim_dump_cpu *cpuid;
    enum sim_uarch uarch;
    unsigned model_number;
    unsigned slots_per_cycle; /* for top-down */

    uint64_t counter_mask;
    unsigned general_width, fixed_width;
    bool has_global_ctrl, hypervisor_hidden, has_avx512;

    /* Intel */
    unsigned version;
    uint64_t select_bits, capabilities;
    bool any_thread, has_perf_metrics, counter3_needs_abort;

    /* AMD */
    bool has_perfctr_core;
};

void sim_model_init(struct sim_cpu_model *model, const struct sim_dump_cpu *cpuid, const struct sim_options *options);

/* Knights Landing or Knights Mill. */
bool sim_model_is_knights(const struct sim_cpu_model *model);

/* Returns zeros for a leaf above the maximum. */
struct sim_leaf sim_model_get_leaf(const struct sim_cpu_model *model, uint32_t leaf, uint32_t subleaf);

/* cpuid.c: the guest's CPUID. `native` returns QEMU's own leaf for `vcpu`. */
typedef struct sim_leaf sim_native_cpuid(void *vcpu, uint32_t leaf, uint32_t subleaf);
struct sim_leaf sim_cpuid_get_leaf(const struct sim_cpu_model *model, sim_native_cpuid *native, void *vcpu,
                                   uint32_t leaf, uint32_t subleaf);
unsigned sim_cpuid_get_package(sim_native_cpuid *native, void *vcpu);
