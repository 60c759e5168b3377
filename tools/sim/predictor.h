/* A small branch predictor: two-bit counters, the last target of each indirect branch, and a return stack. */
#pragma once

#include "tools/sim/bits.h"

struct sim_predictor {
    uint8_t directions[1 << 16];
    uint64_t targets[1 << 10];
    uint64_t returns[32];
    unsigned depth;
};

/* Each updates the predictor with the branch's outcome, and returns whether its prediction was correct. */
bool sim_predict_direction(struct sim_predictor *predictor, uint64_t address, bool taken);
bool sim_predict_target(struct sim_predictor *predictor, uint64_t address, uint64_t target);
bool sim_predict_return(struct sim_predictor *predictor, uint64_t target);

void sim_predictor_push_return(struct sim_predictor *predictor, uint64_t return_address);
