/* The modelled events of each microarchitecture, with the encodings of the event lists in Linux's perf. */
#include "tools/sim/counters.h"

#define ON_ANY_CALL   (ON(CALL) | ON(INDIRECT_CALL))
#define ON_INDIRECT   (ON(INDIRECT_JUMP) | ON(INDIRECT_CALL))
#define ON_TAKEN      (ON_NEAR_TAKEN | ON(FAR_BRANCH))
#define ON_WIDTH(bit) FLAG(SIGNAL_FP_WIDTH + (bit))

#define ON_PRECISION(precision) (0xFULL << FLOP_SIGNAL(precision, 0))
#define ON_OPERATION(operation) (0x1111ULL << FLOP_SIGNAL(0, operation))
#define ON_SINGLE               (ON_PRECISION(SCALAR_SINGLE) | ON_PRECISION(PACKED_SINGLE))
#define ON_DOUBLE               (ON_PRECISION(SCALAR_DOUBLE) | ON_PRECISION(PACKED_DOUBLE))

#define SNB_TO_SKL UARCH_RANGE(SANDY_BRIDGE, SKYLAKE)
#define ICL_TO_LNC UARCH_RANGE(ICE_LAKE, LION_COVE)
#define ICL_TO_CGC UARCH_RANGE(ICE_LAKE, COUGAR_COVE)
#define SKT_TO_DKT UARCH_RANGE(SKYMONT, DARKMONT)
#define SLM_TO_SKT UARCH_RANGE(SILVERMONT, SKYMONT)
#define CGC_OR_DKT (COUGAR_COVE | DARKMONT)

/* UMASK_EXACT: the unit mask must be equal. UMASK_BIT: the bit can be ORed with the event's other bits. */
enum sim_umask_match { UMASK_EXACT, UMASK_BIT };

static const struct sim_event {
    uint32_t uarch_mask;
    uint16_t code, umask;
    enum sim_umask_match match;
    uint64_t signals;
} events[] = {
    /* Architectural */
    { ANY_INTEL, 0x3C, 0x00, UMASK_EXACT, ON(CYCLE) },
    { ANY_INTEL, 0xC0, 0x00, UMASK_EXACT, ON(INSTRUCTION) },
    { ANY_INTEL, 0x3C, 0x01, UMASK_EXACT, ON(REFERENCE_CYCLE) },
    { ANY_INTEL, 0x2E, 0x4F, UMASK_EXACT, ON(L1_MISS) },
    { ANY_INTEL, 0x2E, 0x41, UMASK_EXACT, ON(LLC_MISS) },
    { ANY_INTEL, 0xC4, 0x00, UMASK_EXACT, ON_BRANCH },
    { ANY_INTEL, 0xC5, 0x00, UMASK_EXACT, ON_MISPREDICT },

    /* Instructions, and micro-operations at one each */
    { SNB_TO_SKL | NEHALEM, 0xC0, 0x01, UMASK_EXACT, ON(INSTRUCTION) },
    { CORE2, 0xC2, 0x0F, UMASK_EXACT, ON(INSTRUCTION) },
    { UARCH_RANGE(NEHALEM, BROADWELL), 0xC2, 0x01, UMASK_EXACT, ON(INSTRUCTION) },
    { OTHER_INTEL | UARCH_RANGE(NEHALEM, COUGAR_COVE) | SKT_TO_DKT, 0xC2, 0x02, UMASK_EXACT, ON(INSTRUCTION) },
    { SILVERMONT, 0xC2, 0x10, UMASK_EXACT, ON(INSTRUCTION) },
    { UARCH_RANGE(GOLDMONT, DARKMONT), 0xC2, 0x00, UMASK_EXACT, ON(INSTRUCTION) },
    { UARCH_RANGE(NEHALEM, ICE_LAKE), 0x0E, 0x01, UMASK_EXACT, ON(INSTRUCTION) },
    { UARCH_RANGE(GOLDEN_COVE, COUGAR_COVE), 0xAE, 0x01, UMASK_EXACT, ON(INSTRUCTION) },
    { GOLDMONT, 0x0E, 0x00, UMASK_EXACT, ON(INSTRUCTION) | ON(BAD_SLOT) },

    /* Branches by kind */
    { NEHALEM | SNB_TO_SKL, 0xC4, 0x01, UMASK_EXACT, ON_CONDITIONAL },
    { NEHALEM | SNB_TO_SKL, 0xC4, 0x04, UMASK_EXACT, ON_BRANCH },
    { NEHALEM | SNB_TO_SKL | ICL_TO_LNC, 0xC4, 0x02, UMASK_EXACT, ON_ANY_CALL },
    { SNB_TO_SKL | ICL_TO_LNC, 0xC4, 0x08, UMASK_EXACT, ON(RETURN) },
    { SNB_TO_SKL | ICL_TO_LNC, 0xC4, 0x10, UMASK_EXACT, ON(NOT_TAKEN) },
    { SNB_TO_SKL | ICL_TO_LNC, 0xC4, 0x20, UMASK_EXACT, ON_NEAR_TAKEN },
    { SNB_TO_SKL | ICL_TO_LNC, 0xC4, 0x40, UMASK_EXACT, ON(FAR_BRANCH) },
    { ICL_TO_LNC, 0xC4, 0x80, UMASK_EXACT, ON_INDIRECT },
    { ICE_LAKE | GOLDEN_COVE, 0xC4, 0x01, UMASK_EXACT, ON(TAKEN_CONDITIONAL) },
    { ICE_LAKE | GOLDEN_COVE, 0xC4, 0x11, UMASK_EXACT, ON_CONDITIONAL },
    { LION_COVE, 0xC4, 0x101, UMASK_EXACT, ON(TAKEN_CONDITIONAL) },
    { LION_COVE, 0xC4, 0x111, UMASK_EXACT, ON_CONDITIONAL },
    { SLM_TO_SKT, 0xC4, 0x7E, UMASK_EXACT, ON_CONDITIONAL },
    { SLM_TO_SKT, 0xC4, 0xFE, UMASK_EXACT, ON(TAKEN_CONDITIONAL) },
    { SLM_TO_SKT, 0xC4, 0xF9, UMASK_EXACT, ON_ANY_CALL },
    { SLM_TO_SKT, 0xC4, 0xFD, UMASK_EXACT, ON(CALL) },
    { SLM_TO_SKT, 0xC4, 0xFB, UMASK_EXACT, ON(INDIRECT_CALL) },
    { SLM_TO_SKT, 0xC4, 0xF7, UMASK_EXACT, ON(RETURN) },
    { SLM_TO_SKT, 0xC4, 0xEB, UMASK_EXACT, ON_INDIRECT },
    { SLM_TO_SKT, 0xC4, 0xBF, UMASK_EXACT, ON(FAR_BRANCH) },
    { UARCH_RANGE(GRACEMONT, SKYMONT), 0xC4, 0xC0, UMASK_EXACT, ON_NEAR_TAKEN },
    { CGC_OR_DKT, 0xC4, 0x03, UMASK_EXACT, ON(TAKEN_CONDITIONAL) },
    { CGC_OR_DKT, 0xC4, 0x07, UMASK_EXACT, ON_CONDITIONAL },
    { CGC_OR_DKT, 0xC4, 0xFB, UMASK_EXACT, ON_NEAR_TAKEN },
    { CGC_OR_DKT, 0xC4, 0x04, UMASK_BIT, ON(NOT_TAKEN) },
    { CGC_OR_DKT, 0xC4, 0x08, UMASK_BIT, ON(RETURN) },
    { CGC_OR_DKT, 0xC4, 0x10, UMASK_BIT, ON(INDIRECT_CALL) },
    { CGC_OR_DKT, 0xC4, 0x20, UMASK_BIT, ON(CALL) },
    { CGC_OR_DKT, 0xC4, 0x40, UMASK_BIT, ON(INDIRECT_JUMP) },
    { CGC_OR_DKT, 0xC4, 0x80, UMASK_BIT, ON(JUMP) },
    { COUGAR_COVE, 0xC4, 0x100, UMASK_EXACT, ON(FAR_BRANCH) },
    { CGC_OR_DKT, 0xC5, 0x07, UMASK_EXACT, ON(MISSED_CONDITIONAL) },
    { SNB_TO_SKL, 0xC5, 0x01, UMASK_EXACT, ON(MISSED_CONDITIONAL) },
    { SNB_TO_SKL, 0xC5, 0x04, UMASK_EXACT, ON_MISPREDICT },
    { ICE_LAKE | GOLDEN_COVE, 0xC5, 0x11, UMASK_EXACT, ON(MISSED_CONDITIONAL) },
    { SLM_TO_SKT, 0xC5, 0x7E, UMASK_EXACT, ON(MISSED_CONDITIONAL) },
    { NEHALEM, 0x89, 0x7F, UMASK_EXACT, ON_MISPREDICT },

    /* Loads and stores */
    { CORE2, 0xC0, 0x01, UMASK_EXACT, ON(LOAD) },
    { CORE2, 0xC0, 0x02, UMASK_EXACT, ON(STORE) },
    { NEHALEM, 0x0B, 0x01, UMASK_EXACT, ON(LOAD) },
    { NEHALEM, 0x0B, 0x02, UMASK_EXACT, ON(STORE) },
    { SILVERMONT, 0x04, 0x40, UMASK_EXACT, ON(LOAD) },
    { SILVERMONT, 0x04, 0x80, UMASK_EXACT, ON(STORE) },
    { SNB_TO_SKL | ICL_TO_CGC | UARCH_RANGE(GOLDMONT, DARKMONT), 0xD0, 0x81, UMASK_EXACT, ON(LOAD) },
    { SNB_TO_SKL | ICL_TO_CGC | UARCH_RANGE(GOLDMONT, DARKMONT), 0xD0, 0x82, UMASK_EXACT, ON(STORE) },
    { SNB_TO_SKL | ICE_LAKE | GOLDEN_COVE, 0x51, 0x01, UMASK_EXACT, ON(L1_MISS) },

    /* Simulator-specific: memory accesses of REP string instructions, whose counts differ between CPUs */
    { ANY_INTEL, 0xFF, 0x01, UMASK_EXACT, ON(REP_LOAD) },
    { ANY_INTEL, 0xFF, 0x02, UMASK_EXACT, ON(REP_STORE) },

    /* Floating point */
    { UARCH_RANGE(BROADWELL, COUGAR_COVE), 0xC7, 0x01, UMASK_BIT, ON_WIDTH(0) },
    { UARCH_RANGE(BROADWELL, COUGAR_COVE), 0xC7, 0x02, UMASK_BIT, ON_WIDTH(1) },
    { UARCH_RANGE(BROADWELL, COUGAR_COVE), 0xC7, 0x04, UMASK_BIT, ON_WIDTH(2) },
    { UARCH_RANGE(BROADWELL, COUGAR_COVE), 0xC7, 0x08, UMASK_BIT, ON_WIDTH(3) },
    { UARCH_RANGE(BROADWELL, COUGAR_COVE), 0xC7, 0x10, UMASK_BIT, ON_WIDTH(4) },
    { UARCH_RANGE(BROADWELL, COUGAR_COVE), 0xC7, 0x20, UMASK_BIT, ON_WIDTH(5) },
    { UARCH_RANGE(BROADWELL, COUGAR_COVE), 0xC7, 0x40, UMASK_BIT, ON_WIDTH(6) },
    { UARCH_RANGE(BROADWELL, COUGAR_COVE), 0xC7, 0x80, UMASK_BIT, ON_WIDTH(7) },
    { SANDY_BRIDGE, 0x10, 0x80, UMASK_BIT, ON_WIDTH(0) },
    { SANDY_BRIDGE, 0x10, 0x20, UMASK_BIT, ON_WIDTH(1) },
    { SANDY_BRIDGE, 0x10, 0x10, UMASK_BIT, ON_WIDTH(2) },
    { SANDY_BRIDGE, 0x10, 0x40, UMASK_BIT, ON_WIDTH(3) },
    { SANDY_BRIDGE, 0x11, 0x02, UMASK_BIT, ON_WIDTH(4) },
    { SANDY_BRIDGE, 0x11, 0x01, UMASK_BIT, ON_WIDTH(5) },
    { CRESTMONT | SKT_TO_DKT, 0xC8, 0x01, UMASK_BIT, ON_DOUBLE },
    { CRESTMONT | SKT_TO_DKT, 0xC8, 0x02, UMASK_BIT, ON_SINGLE },

    /* Top-down. No micro-operation is ever dropped, and the machine is never cleared. */
    { OTHER_INTEL | SNB_TO_SKL | ICL_TO_CGC | SKT_TO_DKT, 0x9C, 0x01, UMASK_EXACT, ON(FRONTEND_SLOT) },
    { UARCH_RANGE(SANDY_BRIDGE, BROADWELL), 0x0D, 0x03, UMASK_EXACT, ON(RECOVERY_CYCLE) },
    { SKYLAKE | ICE_LAKE, 0x0D, 0x01, UMASK_EXACT, ON(RECOVERY_CYCLE) },
    { ICE_LAKE, 0x0D, 0x10, UMASK_EXACT, 0 },
    { GOLDEN_COVE, 0xAD, 0x10, UMASK_EXACT, 0 },
    { OTHER_INTEL | ICL_TO_CGC, 0xA4, 0x01, UMASK_EXACT, ON_SLOT },
    { OTHER_INTEL | ICL_TO_CGC | SKT_TO_DKT, 0xA4, 0x02, UMASK_EXACT, ON(BACKEND_SLOT) },
    { UARCH_RANGE(GOLDEN_COVE, COUGAR_COVE), 0xA4, 0x04, UMASK_EXACT, ON(BAD_SLOT) },
    { SILVERMONT, 0xCA, 0x50, UMASK_EXACT, ON(REFILL_CYCLE) | ON(DECODE_CYCLE) },
    { GOLDMONT, 0x9C, 0x00, UMASK_EXACT, ON(FRONTEND_SLOT) },
    { GOLDMONT, 0xCA, 0x01, UMASK_EXACT, ON(BACKEND_SLOT) },
    { GOLDMONT, 0xCA, 0x02, UMASK_EXACT, 0 },
    { UARCH_RANGE(TREMONT, CRESTMONT), 0x71, 0x00, UMASK_EXACT, ON(FRONTEND_SLOT) },
    { UARCH_RANGE(TREMONT, CRESTMONT), 0x74, 0x00, UMASK_EXACT, ON(BACKEND_SLOT) },
    { TREMONT, 0x73, 0x06, UMASK_EXACT, ON(BAD_SLOT) },
    { OTHER_INTEL | UARCH_RANGE(GRACEMONT, DARKMONT), 0x73, 0x00, UMASK_EXACT, ON(BAD_SLOT) },
    { CRESTMONT, 0x72, 0x00, UMASK_EXACT, ON(INSTRUCTION) },

    /* AMD */
    { ANY_AMD, 0x076, 0x00, UMASK_EXACT, ON(CYCLE) },
    { ANY_AMD, 0x0C0, 0x00, UMASK_EXACT, ON(INSTRUCTION) },
    { ANY_AMD, 0x0C1, 0x00, UMASK_EXACT, ON(INSTRUCTION) },
    { ANY_AMD, 0x0C2, 0x00, UMASK_EXACT, ON_BRANCH },
    { ANY_AMD, 0x0C3, 0x00, UMASK_EXACT, ON_MISPREDICT },
    { ANY_AMD, 0x0C4, 0x00, UMASK_EXACT, ON_TAKEN },
    { ANY_AMD, 0x0C6, 0x00, UMASK_EXACT, ON(FAR_BRANCH) },
    { ANY_AMD, 0x0C8, 0x00, UMASK_EXACT, ON(RETURN) },
    { ANY_AMD, 0x0C9, 0x00, UMASK_EXACT, ON(MISSED_RETURN) },
    { ANY_AMD, 0x0CA, 0x00, UMASK_EXACT, ON(MISSED_INDIRECT) },
    { ANY_AMD, 0x02B, 0x00, UMASK_EXACT, ON(SMI) },
    { ANY_ZEN, 0x0D1, 0x00, UMASK_EXACT, ON_CONDITIONAL },
    { UARCH_RANGE(ZEN3, ZEN5), 0x0CC, 0x00, UMASK_EXACT, ON_INDIRECT },
    { ZEN4 | ZEN5, 0x120, 0x01, UMASK_EXACT, ON(REFERENCE_CYCLE) },
    { ANY_ZEN | BULLDOZER, 0x029, 0x01, UMASK_BIT, ON(LOAD) },
    { ANY_ZEN | BULLDOZER, 0x029, 0x02, UMASK_BIT, ON(STORE) },
    { ANY_ZEN | BULLDOZER, 0x029, 0x04, UMASK_BIT, 0 }, /* a read-modify-write is a load and a store here */
    { K10 | BULLDOZER, 0x040, 0x00, UMASK_EXACT, ON(LOAD) | ON(STORE) },
    { K10 | BULLDOZER, 0x07D, 0x07, UMASK_EXACT, ON(L1_MISS) },
    { K10 | BULLDOZER, 0x07E, 0x07, UMASK_EXACT, ON(LLC_MISS) },
    { ANY_ZEN, 0x060, 0xFF, UMASK_EXACT, ON(L1_MISS) },
    { UARCH_RANGE(ZEN1, ZEN4), 0x060, 0xF9, UMASK_EXACT, ON(L1_MISS) },
    { ZEN5, 0x060, 0xF1, UMASK_EXACT, ON(L1_MISS) },
    { ANY_ZEN, 0x064, 0x09, UMASK_EXACT, ON(LLC_MISS) },
    { ZEN1 | ZEN2, 0x043, 0x5A, UMASK_EXACT, ON(L1_MISS) },
    { ZEN1 | ZEN2, 0x043, 0x58, UMASK_EXACT, ON(LLC_MISS) },
    { ZEN3, 0x043, 0x5E, UMASK_EXACT, ON(L1_MISS) },
    { ZEN3, 0x043, 0x5C, UMASK_EXACT, ON(LLC_MISS) },
    { ZEN4 | ZEN5, 0x043, 0xDE, UMASK_EXACT, ON(L1_MISS) },
    { ZEN4 | ZEN5, 0x043, 0xDC, UMASK_EXACT, ON(LLC_MISS) },
    { ZEN2 | ZEN3, 0x025, 0x08, UMASK_EXACT, 0 }, /* no speculative locks */

    { ZEN1 | BULLDOZER, 0x003, 0x01, UMASK_BIT, ON_SINGLE & ON_OPERATION(FP_ADD) },
    { ZEN1 | BULLDOZER, 0x003, 0x02, UMASK_BIT, ON_SINGLE & ON_OPERATION(FP_MULTIPLY) },
    { ZEN1 | BULLDOZER, 0x003, 0x04, UMASK_BIT, ON_SINGLE & ON_OPERATION(FP_DIVIDE) },
    { ZEN1 | BULLDOZER, 0x003, 0x08, UMASK_BIT, ON_SINGLE & ON_OPERATION(FP_FMA) },
    { ZEN1 | BULLDOZER, 0x003, 0x10, UMASK_BIT, ON_DOUBLE & ON_OPERATION(FP_ADD) },
    { ZEN1 | BULLDOZER, 0x003, 0x20, UMASK_BIT, ON_DOUBLE & ON_OPERATION(FP_MULTIPLY) },
    { ZEN1 | BULLDOZER, 0x003, 0x40, UMASK_BIT, ON_DOUBLE & ON_OPERATION(FP_DIVIDE) },
    { ZEN1 | BULLDOZER, 0x003, 0x80, UMASK_BIT, ON_DOUBLE & ON_OPERATION(FP_FMA) },
    { UARCH_RANGE(ZEN2, ZEN5), 0x003, 0x01, UMASK_BIT, ON_OPERATION(FP_ADD) },
    { UARCH_RANGE(ZEN2, ZEN5), 0x003, 0x02, UMASK_BIT, ON_OPERATION(FP_MULTIPLY) },
    { UARCH_RANGE(ZEN2, ZEN5), 0x003, 0x04, UMASK_BIT, ON_OPERATION(FP_DIVIDE) },
    { UARCH_RANGE(ZEN2, ZEN5), 0x003, 0x08, UMASK_BIT, ON_OPERATION(FP_FMA) },
    { ZEN2 | ZEN3, 0x003, 0xF0, UMASK_BIT, 0 },
    { ZEN4, 0x003, 0x10, UMASK_BIT, 0 }, /* QEMU has no bfloat16 */
    { ZEN5, 0x003, 0x4F, UMASK_EXACT, ON_PRECISION(SCALAR_SINGLE) },
    { ZEN5, 0x003, 0x6F, UMASK_EXACT, ON_PRECISION(PACKED_SINGLE) },
    { ZEN5, 0x003, 0x8F, UMASK_EXACT, ON_PRECISION(SCALAR_DOUBLE) },
    { ZEN5, 0x003, 0xAF, UMASK_EXACT, ON_PRECISION(PACKED_DOUBLE) },
    { ANY_ZEN, 0xFFF, 0x00, UMASK_EXACT, 0 }, /* Merge; KVM accepts it on any counter */

    { ZEN4 | ZEN5, 0x1A0, 0x01, UMASK_EXACT, ON(FRONTEND_SLOT) },
    { ZEN4 | ZEN5, 0x1A0, 0x1E, UMASK_EXACT, ON(BACKEND_SLOT) },
    { ZEN4 | ZEN5, 0x1A0, 0x60, UMASK_EXACT, 0 }, /* threads share nothing */
    { ZEN4 | ZEN5, 0x0AA, 0x07, UMASK_EXACT, ON(INSTRUCTION) | ON(BAD_SLOT) },
};

enum { ANY_UMASK = 0xFFFF };

static const struct sim_event_constraint {
    uint32_t uarch_mask;
    uint16_t first_code, last_code, umask, counter_mask;
} event_constraints[] = {
    { SNB_TO_SKL, 0xC0, 0xC0, 0x01, 0x02 },
    { SNB_TO_SKL | ICL_TO_CGC, 0xD0, 0xD0, ANY_UMASK, 0x0F },
    { ICE_LAKE | GOLDEN_COVE, 0x51, 0x51, ANY_UMASK, 0x0F },
    { UARCH_RANGE(GOLDEN_COVE, COUGAR_COVE), 0xA4, 0xA4, 0x04, 0x01 },
    { BULLDOZER, 0x003, 0x003, ANY_UMASK, 0x08 },
    { BULLDOZER, 0x060, 0x09F, ANY_UMASK, 0x07 },
    { ANY_ZEN, 0x003, 0x003, ANY_UMASK, 0x15 },
};

static bool satisfies_constraints(enum sim_uarch uarch, unsigned counter, unsigned code, unsigned umask)
{
    for (const struct sim_event_constraint *constraint = event_constraints;
         constraint < event_constraints + COUNT_OF(event_constraints); constraint++)
        if ((constraint->uarch_mask & uarch) && code >= constraint->first_code && code <= constraint->last_code &&
            (constraint->umask == ANY_UMASK || constraint->umask == umask))
            return constraint->counter_mask & FLAG(counter);
    return true;
}

bool sim_event_get_signals(enum sim_uarch uarch, unsigned counter, unsigned code, unsigned umask, uint64_t *signals)
{
    *signals = 0;
    if (!satisfies_constraints(uarch, counter, code, umask))
        return false;
    uint64_t combined_signals = 0;
    unsigned matched_umask = 0;
    for (const struct sim_event *event = events; event < events + COUNT_OF(events); event++) {
        if (event->code != code || !(event->uarch_mask & uarch))
            continue;
        if (event->match == UMASK_EXACT && event->umask == umask) {
            *signals = event->signals;
            return true;
        }
        if (event->match == UMASK_BIT && (event->umask & umask)) {
            combined_signals |= event->signals;
            matched_umask |= event->umask;
        }
    }
    if (!umask || (umask & ~matched_umask))
        return false;
    *signals = combined_signals;
    return true;
}
