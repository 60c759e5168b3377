#include "pmu/metrics/metric_formulas.h"

#define ZEN1_TO_3      "amdzen1 amdzen2 amdzen3"
#define ALL_ZEN_TABLES ZEN1_TO_3 " amdzen4 amdzen5 amdzen6"

/* The hardware counts an FMA twice. Unit masks 0x18 and 0x60 each combine two widths with equal lane counts. */
#define FP_ARITH(kind) "FP_ARITH_OPS_RETIRED." kind "|FP_ARITH_INST_RETIRED." kind
#define FLOPS_TO_4     FP_ARITH("SCALAR") " + 2*" FP_ARITH("128B_PACKED_DOUBLE") " + 4*" FP_ARITH("4_FLOPS")

#define ANY_CORE(sum)          { .numerator = (sum) }
#define FOR_TABLES(cores, sum) { .tables = (cores), .numerator = (sum) }
#define COUNT_METRIC(id, alias_list, ...)                                                                              \
    {                                                                                                                  \
        .name = (id), .aliases = (alias_list), .variants = { __VA_ARGS__ }                                             \
    }

const struct metric_definition metric_definitions[] = {
    { "ipc", "", "per cycle", { { .numerator = "instructions", .denominator = "cycles" } } },
    { "branch-miss-rate", "", "%", { { .numerator = "100*branch-misses", .denominator = "branches" } } },
    { "cache-mpki",
      "mpki",
      "per 1000 instructions",
      { { .numerator = "1000*cache-misses", .denominator = "instructions" } } },
    { "flops",
      "",
      "SSE and AVX operations", /* Most cores have no event for x87's. */
      { { .feature = "avx512f", .numerator = FLOPS_TO_4 " + 8*0x60c7 + 16*0x80c7" },
        ANY_CORE(FLOPS_TO_4 " + 8*" FP_ARITH("256B_PACKED_SINGLE")),
        ANY_CORE("FP_FLOPS_RETIRED.ALL|fp_ret_sse_avx_ops.all") } },
    COUNT_METRIC(
        "conditional-branches", "",
        ANY_CORE("BR_INST_RETIRED.COND|BR_INST_RETIRED.CONDITIONAL|BR_INST_RETIRED.JCC|ex_ret_cond|ex_ret_brn_cond"),
        ANY_CORE("BR_INST_RETIRED.COND_TAKEN + BR_INST_RETIRED.COND_NTAKEN")),
    /* Zen counts these at dispatch, and has a third unit mask for load-store operations. */
    COUNT_METRIC("loads", "L1-dcache-loads dTLB-loads",
                 ANY_CORE("MEM_INST_RETIRED.ALL_LOADS|MEM_UOPS_RETIRED.ALL_LOADS|MEM_INST_RETIRED.LOADS"),
                 FOR_TABLES(ALL_ZEN_TABLES, "0x0529")),
    COUNT_METRIC("stores", "L1-dcache-stores dTLB-stores",
                 ANY_CORE("MEM_INST_RETIRED.ALL_STORES|MEM_UOPS_RETIRED.ALL_STORES|MEM_INST_RETIRED.STORES"),
                 FOR_TABLES(ALL_ZEN_TABLES, "0x0629")),
    COUNT_METRIC("L1-dcache-load-misses", "",
                 ANY_CORE("L1D.REPLACEMENT|L1D.L1_REPLACEMENT|L1D.REPL|MEM_LOAD_UOPS_RETIRED.L1_MISS"),
                 FOR_TABLES("amdzen1 amdzen2", "0xc860"), FOR_TABLES("amdzen3 amdzen4", "0xe860"),
                 FOR_TABLES("amdzen5", "0xe060")),
    COUNT_METRIC("L1-icache-load-misses", "",
                 ANY_CORE("ICACHE_64B.IFTAG_MISS|ICACHE.MISSES|L1I.MISSES|L2_RQSTS.ALL_CODE_RD"),
                 FOR_TABLES(ALL_ZEN_TABLES, "0x1060")),
    COUNT_METRIC("LLC-loads", "",
                 ANY_CORE("OCR.DEMAND_DATA_RD.ANY_RESPONSE|OFFCORE_RESPONSE.DEMAND_DATA_RD.ANY_RESPONSE")),
    COUNT_METRIC("LLC-load-misses", "",
                 ANY_CORE("OCR.DEMAND_DATA_RD.L3_MISS|OFFCORE_RESPONSE.DEMAND_DATA_RD.L3_MISS.ANY_SNOOP|"
                          "OFFCORE_RESPONSE.DEMAND_DATA_RD.L3_MISS.ANY_RESPONSE|"
                          "OFFCORE_RESPONSE.DEMAND_DATA_RD.LLC_MISS.ANY_RESPONSE")),
    COUNT_METRIC("dTLB-load-misses", "", ANY_CORE("DTLB_LOAD_MISSES.WALK_COMPLETED"),
                 FOR_TABLES(ALL_ZEN_TABLES, "0xf045")),
    COUNT_METRIC("dTLB-store-misses", "", ANY_CORE("DTLB_STORE_MISSES.WALK_COMPLETED")),
    COUNT_METRIC("iTLB-load-misses", "", ANY_CORE("ITLB_MISSES.WALK_COMPLETED"),
                 FOR_TABLES("amdzen1 amdzen2", "0x0785"), FOR_TABLES(ALL_ZEN_TABLES, "0x0f85")),
    COUNT_METRIC(
        "stalled-cycles-frontend", "idle-cycles-frontend",
        FOR_TABLES("nehalemep nehalemex westmereep-dp westmereep-sp westmereex sandybridge jaketown ivybridge ivytown",
                   "0x180010e"),
        FOR_TABLES("amdzen1", "0x0287"), FOR_TABLES(ALL_ZEN_TABLES, "0x00a9")),
    COUNT_METRIC("stalled-cycles-backend", "idle-cycles-backend",
                 FOR_TABLES("nehalemep nehalemex westmereep-dp westmereep-sp westmereex", "0x1803fb1"),
                 FOR_TABLES("sandybridge jaketown", "0x18001b1"), FOR_TABLES("amdzen1", "0x0187")),
};

const size_t metric_definition_count = ARRAY_LENGTH(metric_definitions);

const char *const topdown_names[TOPDOWN_CLASS_COUNT] = {
    "topdown-retiring", "topdown-bad-spec", "topdown-fe-bound", "topdown-be-bound", "topdown-smt-contention",
};

#define GOLDMONT_CLASSES                                                                                               \
    { "UOPS_RETIRED.ANY", "UOPS_ISSUED.ANY - UOPS_RETIRED.ANY + ISSUE_SLOTS_NOT_CONSUMED.RECOVERY",                    \
      "UOPS_NOT_DELIVERED.ANY", "ISSUE_SLOTS_NOT_CONSUMED.RESOURCE_FULL" }
#define ATOM_CLASS(name) "TOPDOWN_" name ".ALL_P|TOPDOWN_" name ".ALL"
#define ATOM_CLASSES                                                                                                   \
    { ATOM_CLASS("RETIRING"), ATOM_CLASS("BAD_SPECULATION"), ATOM_CLASS("FE_BOUND"), ATOM_CLASS("BE_BOUND") }
#define ZEN_CLASSES                                                                                                    \
    { "ex_ret_ops", "de_src_op_disp.all - ex_ret_ops", "de_no_dispatch_per_slot.no_ops_from_frontend",                 \
      "de_no_dispatch_per_slot.backend_stalls", "de_no_dispatch_per_slot.smt_contention" }

const struct topdown_method topdown_methods[] = {
    { "sandybridge jaketown ivybridge ivytown haswell haswellx broadwell broadwellde broadwellx skylake skylakex "
      "cascadelakex",
      "4*cycles",
      { "UOPS_RETIRED.RETIRE_SLOTS", "UOPS_ISSUED.ANY - UOPS_RETIRED.RETIRE_SLOTS + 4*INT_MISC.RECOVERY_CYCLES",
        "IDQ_UOPS_NOT_DELIVERED.CORE", TOPDOWN_REMAINDER } },
    { "icelake icelakex tigerlake rocketlake",
      "slots|TOPDOWN.SLOTS_P",
      { "UOPS_RETIRED.SLOTS", TOPDOWN_REMAINDER, "IDQ_UOPS_NOT_DELIVERED.CORE - INT_MISC.UOP_DROPPING",
        "TOPDOWN.BACKEND_BOUND_SLOTS + 5*INT_MISC.CLEARS_COUNT" } },
    { "alderlake/cpu_core sapphirerapids emeraldrapids meteorlake/cpu_core graniterapids",
      "slots|TOPDOWN.SLOTS_P",
      { "UOPS_RETIRED.SLOTS", TOPDOWN_REMAINDER, "IDQ_BUBBLES.CORE - INT_MISC.UOP_DROPPING",
        "TOPDOWN.BACKEND_BOUND_SLOTS" } },
    { "lunarlake/cpu_core arrowlake/cpu_core pantherlake/cpu_core novalake/cpu_core",
      "slots|TOPDOWN.SLOTS_P",
      { "UOPS_RETIRED.SLOTS", TOPDOWN_REMAINDER, "IDQ_BUBBLES.CORE", "TOPDOWN.BACKEND_BOUND_SLOTS" } },
    { "silvermont",
      "2*cycles",
      { "UOPS_RETIRED.ALL", "2*NO_ALLOC_CYCLES.MISPREDICTS", "2*NO_ALLOC_CYCLES.NOT_DELIVERED", TOPDOWN_REMAINDER } },
    { "goldmont", "3*cycles", GOLDMONT_CLASSES },
    { "goldmontplus", "4*cycles", GOLDMONT_CLASSES },
    { "snowridgex elkhartlake", "4*cycles", ATOM_CLASSES },
    { "alderlake/cpu_atom alderlaken", "5*cycles", ATOM_CLASSES },
    { "meteorlake/cpu_atom arrowlake/cpu_lowpower sierraforest grandridge", "6*cycles", ATOM_CLASSES },
    { "lunarlake/cpu_atom arrowlake/cpu_atom pantherlake/cpu_atom clearwaterforest", "8*cycles", ATOM_CLASSES },
    { "amdzen4", "6*cycles", ZEN_CLASSES },
    { "amdzen5 amdzen6", "8*cycles", ZEN_CLASSES },
};

const size_t topdown_method_count = ARRAY_LENGTH(topdown_methods);
