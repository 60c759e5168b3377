#include "tools/sim/predictor.h"

bool sim_predict_direction(struct sim_predictor *predictor, uint64_t address, bool taken)
{
    uint8_t *state = &predictor->directions[address % COUNT_OF(predictor->directions)];
    bool predicted = *state >= 2;
    if (taken && *state < 3)
        ++*state;
    else if (!taken && *state > 0)
        --*state;
    return predicted == taken;
}

bool sim_predict_target(struct sim_predictor *predictor, uint64_t address, uint64_t target)
{
    uint64_t *last = &predictor->targets[(address ^ address >> 10) % COUNT_OF(predictor->targets)];
    bool predicted = *last == target;
    *last = target;
    return predicted;
}

bool sim_predict_return(struct sim_predictor *predictor, uint64_t target)
{
    return predictor->returns[--predictor->depth % COUNT_OF(predictor->returns)] == target;
}

void sim_predictor_push_return(struct sim_predictor *predictor, uint64_t return_address)
{
    predictor->returns[predictor->depth++ % COUNT_OF(predictor->returns)] = return_address;
}
