/* Corrections to Linux's files. They omit the TakenAlone and CounterHTOff fields of Intel's own files
 * (github.com/intel/perfmon), so those are restated here as rules. */
#include "lib/text/string_utils.h"
#include "pmu/cpu/pmu_registers.h"
#include "tools/eventgen/eventgen.h"

/* AMD's generations as arch/x86/kernel/cpu/amd.c has them. Hygon's first cores are Zen 1. Linux's driver treats
 * the later Airmont as Silvermont. Bartlett Lake has Raptor Lake's P-cores. */
const char mapfile_overrides[] = "GenuineIntel-6-75,v1,silvermont,core\n"
                                 "GenuineIntel-6-D7,v1,alderlake,core\n"
                                 "AuthenticAMD-23-5[0-9A-F],v1,amdzen1,core\n"
                                 "AuthenticAMD-25-3[0-9A-F],v1,amdzen3,core\n"
                                 "AuthenticAMD-26-D[0-7],v1,amdzen5,core\n"
                                 "HygonGenuine-24-[0-3],v1,amdzen1,core\n";

#define SANDY_BRIDGES  "sandybridge jaketown"
#define BROADWELLS     "broadwell broadwellde broadwellx"
#define BEFORE_SKYLAKE SANDY_BRIDGES " ivybridge ivytown haswell haswellx " BROADWELLS
#define SKYLAKES       "skylake skylakex cascadelakex"

enum { FIRST_EIGHT_COUNTERS = 0xff };

/* These cores have eight counters while Hyper-Threading is off. */
static const char eight_counter_cores[] = BEFORE_SKYLAKE " " SKYLAKES;

/* These events are restricted to the first four counters even without Hyper-Threading. */
static const struct {
    const char *directories, *names;
} four_counter_events[] = {
    { eight_counter_cores, "OFFCORE_RESPONSE*" },
    { eight_counter_cores, "OCR.*" },
    { eight_counter_cores, "MEM_*" },
    { eight_counter_cores, "*_PEBS" },
    { SKYLAKES, "FRONTEND_RETIRED.*" },
    { SKYLAKES, "CYCLE_ACTIVITY.STALLS_MEM_ANY" },
    { BEFORE_SKYLAKE, "CYCLE_ACTIVITY.*" },
    { BEFORE_SKYLAKE, "CPU_CLK_*ONE_THREAD_ACTIVE" },
    { BEFORE_SKYLAKE, "FP_ASSIST.ANY" },
    { BEFORE_SKYLAKE, "IDQ.EMPTY" },
    { BEFORE_SKYLAKE, "IDQ_UOPS_NOT_DELIVERED.*" },
    { BEFORE_SKYLAKE, "PAGE_WALKER_LOADS.*" },
    { BEFORE_SKYLAKE, "RTM_RETIRED.*" },
    { BEFORE_SKYLAKE, "UOPS_*CYCLES*" },
    { BROADWELLS, "FP_ARITH_INST_RETIRED.*" },
    { BROADWELLS, "UOP_DISPATCHES_CANCELLED.*" },
};

static const struct {
    const char *directories; /* nullptr for all. */
    const char *names;
    unsigned set, clear;
} flag_overrides[] = {
    { nullptr, "OFFCORE_RESPONSE", EVENT_NEEDS_EXTRA_VALUE, 0 },
    { nullptr, "MEM_UOPS_RETIRED.STORE_LATENCY", EVENT_EXCLUSIVE, 0 },
    { nullptr, "MEM_TRANS_RETIRED.PRECISE_STORE", EVENT_EXCLUSIVE, 0 },
    { SANDY_BRIDGES, "INST_RETIRED.PREC_DIST", EVENT_EXCLUSIVE, 0 },
    /* These files mark every event that PEBS can sample, architectural ones among them. */
    { "bonnell goldmont goldmontplus", "*", 0, EVENT_PEBS_ONLY },
};

static const struct {
    const char *directories, *name;
    uint64_t old_config, new_config;
} config_overrides[] = {
    /* A copy of 4_FLOPS. Eight operations are 256-bit singles (20) and 512-bit doubles (40), as on later cores. */
    { SKYLAKES, "FP_ARITH_INST_RETIRED.8_FLOPS", 0x18c7, 0x60c7 },
    /* Copies of UOPS_RETIRED.ANY. A stall is a cycle with fewer than one. */
    { "bonnell", "UOPS_RETIRED.STALLED_CYCLES", 0x10c2, 0x18010c2 },
    { "bonnell", "UOPS_RETIRED.STALLS", 0x10c2, 0x18410c2 },
    /* The script that converts Intel's files for Linux (create_perf_json.py) joins UMaskExt (bits 47:40) to UMask only
     * if UMask is not 0, so these are left with a bare event code, which counts another event. */
    { "lunarlake arrowlake", "BR_INST_RETIRED.COND_TAKEN_FWD", 0xc4, 0x0100000000c4 },
    { "lunarlake arrowlake", "BR_MISP_RETIRED.COND_TAKEN_FWD", 0xc5, 0x0100000000c5 },
    { "lunarlake arrowlake pantherlake", "MEM_LOAD_RETIRED.L1_HIT_L1", 0xd1, 0x0100000000d1 },
    { "lunarlake pantherlake", "MEM_LOAD_L3_MISS_RETIRED.MEMSIDE_CACHE", 0xd3, 0x0100000000d3 },
    { "lunarlake pantherlake", "MEM_STORE_RETIRED.MEMSIDE_CACHE", 0x44, 0x040000000044 },
    { "pantherlake", "BR_MISP_RETIRED.ALL_BRANCHES_COST", 0xc5, 0x8000000000c5 },
    { "pantherlake novalake", "BR_MISP_RETIRED.ALL_BRANCHES_TPEBS", 0xc5, 0x8000000000c5 },
    { "pantherlake novalake", "BR_INST_RETIRED.FAR_BRANCH", 0xc4, 0x0100000000c4 },
    { "pantherlake novalake clearwaterforest", "UOPS_RETIRED.X87", 0xc2, 0x0100000000c2 },
    { "novalake", "MEM_LOAD_RETIRED.L2_MISS", 0xd1, 0x8000000000d1 },
};

static bool matches_override(const char *directories, const char *names, const char *directory,
                             const struct eventgen_event *event)
{
    return (!directories || string_find_token(directories, directory) >= 0) && string_matches_glob(names, event->name);
}

static void correct_knights_offcore(struct eventgen_event *event)
{
    enum { FULL_STREAMING_STORES = 1 << 11 };
    struct event_encoding *encoding = &event->encoding;
    /* Linux's intel_knl_extra_regs allows this request bit in the second register only. */
    if (encoding->extra_reg.msr_count == 2 && (encoding->extra_value & FULL_STREAMING_STORES)) {
        encoding->config = extra_reg_get_config(encoding->extra_reg, encoding->config, 1);
        encoding->extra_reg = (struct extra_reg){ MSR_OFFCORE_RSP_1, 1, 0 };
    }
    /* ANY_REQUEST.L2_MISS has its response bits 16 positions too low, on reserved request bits and ANY_RESPONSE. The
     * correct value is the union of ANY_REQUEST's DDR, MCDRAM, L2_HIT_NEAR_TILE and L2_HIT_FAR_TILE. */
    if (encoding->extra_value == 0x18001981f8)
        encoding->extra_value = 0x1981f88000;
}

void apply_event_overrides(struct eventgen_event *event, const char *directory)
{
    struct event_encoding *encoding = &event->encoding;
    if (encoding->general_mask == FIRST_FOUR_COUNTERS && string_find_token(eight_counter_cores, directory) >= 0)
        encoding->general_mask_no_smt = FIRST_EIGHT_COUNTERS;
    for (size_t i = 0; i < ARRAY_LENGTH(four_counter_events); i++)
        if (matches_override(four_counter_events[i].directories, four_counter_events[i].names, directory, event))
            encoding->general_mask_no_smt = encoding->general_mask;

    encoding->flags |= extra_reg_get_flags(encoding->extra_reg.msr);
    for (size_t i = 0; i < ARRAY_LENGTH(flag_overrides); i++)
        if (matches_override(flag_overrides[i].directories, flag_overrides[i].names, directory, event))
            encoding->flags = (uint16_t)((encoding->flags | flag_overrides[i].set) & ~flag_overrides[i].clear);

    for (size_t i = 0; i < ARRAY_LENGTH(config_overrides); i++)
        if (matches_override(config_overrides[i].directories, config_overrides[i].name, directory, event) &&
            encoding->config == config_overrides[i].old_config)
            encoding->config = config_overrides[i].new_config;
    if (string_equals_nocase(directory, "knightslanding"))
        correct_knights_offcore(event);
}
