/* What the model observes. Every event is the sum of some of these signals. */
#pragma once

#include "tools/sim/bits.h"

enum sim_precision { SCALAR_SINGLE, PACKED_SINGLE, SCALAR_DOUBLE, PACKED_DOUBLE, PRECISION_COUNT };
enum sim_operation { FP_ADD, FP_MULTIPLY, FP_DIVIDE, FP_FMA, OPERATION_COUNT };

enum sim_signal {
    SIGNAL_INSTRUCTION,
    SIGNAL_CYCLE,
    SIGNAL_LOAD,
    SIGNAL_STORE,
    SIGNAL_REP_LOAD, /* one for each REP string instruction that reads, and one for each element */
    SIGNAL_REP_STORE,

    /* Each branch is one of these. */
    SIGNAL_NOT_TAKEN,
    SIGNAL_TAKEN_CONDITIONAL,
    SIGNAL_JUMP,
    SIGNAL_INDIRECT_JUMP,
    SIGNAL_CALL,
    SIGNAL_INDIRECT_CALL,
    SIGNAL_RETURN,
    SIGNAL_FAR_BRANCH,

    SIGNAL_MISSED_CONDITIONAL,
    SIGNAL_MISSED_INDIRECT,
    SIGNAL_MISSED_RETURN,
    SIGNAL_RECOVERY_CYCLE, /* after a mispredict the core recovers, then the front end refills */
    SIGNAL_REFILL_CYCLE,
    SIGNAL_DECODE_CYCLE, /* of `frontend-stall` */

    SIGNAL_L1_MISS,
    SIGNAL_LLC_MISS,
    SIGNAL_SMI,
    SIGNAL_WATCHED, /* the instruction that `watch` names */

    /* Floating-point instructions, an FMA counting twice: scalar, 128, 256 and 512 bits, each double then single. */
    SIGNAL_FP_WIDTH,
    /* Floating-point operations, by precision and then by operation. */
    SIGNAL_FLOP = SIGNAL_FP_WIDTH + 8,

    /* Derived from the others. */
    SIGNAL_REFERENCE_CYCLE = SIGNAL_FLOP + (int)PRECISION_COUNT * OPERATION_COUNT,
    SIGNAL_BAD_SLOT,
    SIGNAL_FRONTEND_SLOT,
    SIGNAL_BACKEND_SLOT,
    SIGNAL_COUNT
};

#define FLOP_SIGNAL(precision, operation)                                                                              \
    (SIGNAL_FLOP + OPERATION_COUNT * (unsigned)(precision) + (unsigned)(operation))

#define ON(signal) FLAG(SIGNAL_##signal)

#define ON_CONDITIONAL (ON(NOT_TAKEN) | ON(TAKEN_CONDITIONAL))
#define ON_NEAR_TAKEN  SPAN(SIGNAL_RETURN, SIGNAL_TAKEN_CONDITIONAL)
#define ON_BRANCH      SPAN(SIGNAL_FAR_BRANCH, SIGNAL_NOT_TAKEN)
#define ON_MISPREDICT  SPAN(SIGNAL_MISSED_RETURN, SIGNAL_MISSED_CONDITIONAL)
#define ON_512_BITS    SPAN(SIGNAL_FP_WIDTH + 7, SIGNAL_FP_WIDTH + 6)
#define ON_CACHE       (ON(L1_MISS) | ON(LLC_MISS))
#define ON_SLOT        (ON(INSTRUCTION) | ON(BAD_SLOT) | ON(FRONTEND_SLOT) | ON(BACKEND_SLOT))

static inline uint64_t sim_sum_signals(const uint64_t counts[SIGNAL_COUNT], uint64_t signals)
{
    uint64_t sum = 0;
    FOR_EACH_FLAG (signal, signals)
        sum += counts[signal];
    return sum;
}
