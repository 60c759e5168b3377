/* The event tables, as tools/eventgen writes them and table.c reads them. Tables share their names and encodings,
 * and refer to them by index, so the image has nothing to relocate or unpack. */
#pragma once

#include "pmu/cpu/pmu.h"

enum event_flag {
    EVENT_EXCLUSIVE = 1,         /* No other general counter may be enabled (perfmon's TakenAlone). */
    EVENT_PEBS_ONLY = 2,         /* Counts only while PEBS samples it. */
    EVENT_NEEDS_EXTRA_VALUE = 4, /* The user has to give the value of its extra MSR. */
    EVENT_AMD_L3 = 8,            /* Of AMD's L3 PMU: `config` has the layout of its control register. */
};

#define MSR_OFFCORE_RSP_0 0x1a6
#define MSR_OFFCORE_RSP_1 0x1a7
#define MSR_OMR_0         0x3e0
#define MSR_PEBS_LD_LAT   0x3f6
#define MSR_PEBS_FRONTEND 0x3f7

/* An additional MSR that configures an event. If any of `msr_count` consecutive MSRs can be used, each has its own
 * event select, which extra_reg_get_config returns. */
struct extra_reg {
    uint16_t msr; /* 0 for none. */
    uint16_t msr_count;
    uint16_t config_step;
};

/* config_step is multiplied by 0, 1, 3 or 7, because unit masks 1, 2, 4 and 8 select among four registers. */
static inline uint64_t extra_reg_get_config(struct extra_reg extra_reg, uint64_t config, unsigned reg_index)
{
    return config + extra_reg.config_step * make_low_mask(reg_index);
}

/* The flags of every event that uses `msr`. Load latency requires PEBS. */
static inline uint16_t extra_reg_get_flags(unsigned msr)
{
    if (msr == MSR_PEBS_LD_LAT)
        return EVENT_EXCLUSIVE | EVENT_PEBS_ONLY;
    return msr == MSR_PEBS_FRONTEND ? EVENT_EXCLUSIVE : 0;
}

struct event_encoding {
    uint64_t config, extra_value;
    struct extra_reg extra_reg;
    uint16_t general_mask, general_mask_no_smt, fixed_mask; /* Counter masks, each from bit 0. */
    uint16_t flags;
    uint16_t errata; /* The index of a name, or 0. */
};

struct event_table_row {
    uint16_t name, encoding;
};

enum { STEPPING_COUNT = 16, FIRST_FOUR_COUNTERS = 0x0f };
enum { TABLE_NAME_SIZE = 32, EVENT_NAME_SIZE = 128, CLASSIC_ARCHITECTURAL_EVENTS = ARCH_BRANCH_MISSES + 1 };

struct event_table {
    char name[TABLE_NAME_SIZE];    /* Such as "skylake" or "alderlake/cpu_atom". */
    enum core_type core_type;      /* CORE_TYPE_UNSPECIFIED unless the CPU is hybrid. */
    unsigned native_model;         /* 0 for any. */
    unsigned first_row, row_count; /* Rows are sorted by lower-case name. */
    uint16_t architectural_errata[CLASSIC_ARCHITECTURAL_EVENTS];
};

/* Maps a range of CPU models to consecutive tables, one for each core type. */
struct cpu_model_range {
    uint8_t vendor, family;
    uint16_t first, last; /* STEPPING_COUNT * model + stepping. */
    uint8_t first_table, table_count;
};
