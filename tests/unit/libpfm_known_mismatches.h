/* Where libpfm4 4.13 and our tables differ, and why. Each was traced to Intel's own files (github.com/intel/perfmon),
 * or to the
 * reason given. Where ours were wrong, tools/eventgen/overrides.c mends them. */
#pragma once

#define NEHALEMS "nehalemep nehalemex westmereep-sp westmereep-dp"
#define HASWELLS "haswell haswellx broadwell broadwellx"
#define SKYLAKES "skylake skylakex cascadelakex"
#define ICELAKES "icelake icelakex sapphirerapids"

static const struct {
    const char *tables, *names;
} disagreements[] = {
    /* libpfm4 is wrong: its event code or unit mask is another event's, or lacks bits. */
    { "bonnell", "BOGUS_BR" },
    { "bonnell", "BUS_*" },
    { "bonnell", "SNOOP_STALL_DRV.SELF" },
    { "bonnell", "CYCLES_DIV_BUSY" },
    { "bonnell", "HW_INT_RCV" },
    { "bonnell", "L1D_CACHE.??" },
    { "bonnell", "PREFETCH.*" },
    { "goldmont", "CPU_CLK_UNHALTED.CORE_P" },
    { "goldmont", "CPU_CLK_UNHALTED.REF" },
    { "knightslanding", "OFFCORE_RESPONSE.*.DDR_FAR" },     /* It sets bit 31, which means near, for bit 32. */
    { "knightslanding", "OFFCORE_RESPONSE.ANY_DATA_RD.*" }, /* These three lack request bit 4. */
    { "knightslanding", "OFFCORE_RESPONSE.ANY_PF_L2.*" },
    { "knightslanding", "OFFCORE_RESPONSE.ANY_READ.*" },
    { "knightslanding", "OFFCORE_RESPONSE.PARTIAL_*" }, /* These work only in the second MSR. */
    { "knightslanding", "OFFCORE_RESPONSE.*STREAMING_STORES.*" },
    { NEHALEMS, "MACRO_INSTS.FUSIONS_DECODED" },
    { "ivybridge ivytown", "MOVE_ELIMINATION.INT_*" }, /* The two are swapped. */
    { "ivytown", "MEM_LOAD_UOPS_LLC_MISS_RETIRED.LOCAL_DRAM" },
    { HASWELLS, "L2_RQSTS.*_HIT" },
    { HASWELLS, "L2_RQSTS.L2_PF_MISS" },
    { ICELAKES, "MEM_LOAD_MISC_RETIRED.UC" },
    { ICELAKES, "TOPDOWN.*_SLOTS" },
    { "sapphirerapids", "ARITH.I*_ACTIVE" },                /* It lacks the counter mask. */
    { "sapphirerapids", "EXE.AMX_BUSY" },                   /* It takes this for an off-core event. */
    { "sapphirerapids", "INT_MISC.UNKNOWN_BRANCH_CYCLES" }, /* These two have the MSR's value as their unit mask. */
    { "sapphirerapids", "UOPS_RETIRED.MS" },
    { "sapphirerapids", "MEM_TRANS_RETIRED.STORE_SAMPLE" },

    /* libpfm4 gives the vendor's name a wider meaning of its own, or adds default snoop bits. */
    { "silvermont", "OFFCORE_RESPONSE.ANY_REQUEST.ANY_RESPONSE" },
    { "goldmont", "OFFCORE_RESPONSE.*.L2_HIT" },
    { NEHALEMS, "OFFCORE_RESPONSE.ANY_DATA.*" },
    { "skylake", "OFFCORE_RESPONSE.OTHER.*.SPL_HIT" },

    /* Neither is wrong: two encodings of one count. */
    { "bonnell", "BR_INST_RETIRED.MISPRED" },
    { "goldmont", "CPU_CLK_UNHALTED.CORE" }, /* Names of fixed counters: we give the general event. */
    { "sapphirerapids", "CPU_CLK_UNHALTED.THREAD" },
    { NEHALEMS " " ICELAKES, "INST_RETIRED.*" },
    { "knightslanding", "PAGE_WALKS.*WALKS" }, /* An edge, with a counter mask of 0 or 1. */
    { NEHALEMS " sandybridge jaketown", "BR_*_RETIRED.ALL_BRANCHES" },
    { HASWELLS " " SKYLAKES, "UOPS_RETIRED.TOTAL_CYCLES" }, /* Cycles with fewer than 16, or than 10. */
    { SKYLAKES, "UOPS_RETIRED.STALL_CYCLES" },              /* Cycles with no slot retired, or no operation. */
    { "amdzen2 amdzen3", "ls_pref_instr_disp" },            /* Every unit mask bit, or the three that exist. */
};
