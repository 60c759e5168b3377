/* The branch predictors: misprediction penalty and capacities. */
#include "bench/studies/study.h"

extern const struct machine_code code_branch_on_bits, code_branch_on_bits_setup, code_branch_on_bytes, code_spaced_jump;
extern const struct machine_code code_call_nest, code_call_deeper, code_return;

/* The high half of Knuth's MMIX generator. Every run gets the same branches. */
static bool generate_random_bit(uint64_t *state, uint64_t percent)
{
    ADVANCE_RANDOM(*state);
    return (*state >> 32) * 100 >> 32 < percent;
}

enum { BIT_WORDS = 8192, BRANCHES_PER_SAMPLE = 16384 };

static void build_random_branches(const struct sweep_context *context, const struct sweep *, uint64_t percent,
                                  struct sweep_kernel *kernel)
{
    uint64_t *cursor = (uint64_t *)context->buffer.bytes, state = 0;
    *cursor = 0;
    for (uint64_t *bits = cursor + 1; bits <= cursor + BIT_WORDS; bits++)
        for (unsigned bit = 0; bit < 64; bit++)
            *bits = *bits << 1 | generate_random_bit(&state, percent);
    emit_code(&kernel->body, &code_branch_on_bits);
    kernel->setup = &code_branch_on_bits_setup;
    kernel->size = BIT_WORDS * sizeof *cursor;
    kernel->operations = 64;
    kernel->iterations = BRANCHES_PER_SAMPLE / kernel->operations;
}

STUDY("branches", mispredict_penalty, "branches taken at random: the cycles that a misprediction costs")
{
    static const struct sweep sweep = { .series = "random", .x_unit = "percent taken", .build = build_random_branches };
    struct curve curve = curve_create_linear(0, 100, 25);
    if (!sweep_map_buffer(context, (1 + BIT_WORDS) * sizeof(uint64_t)) || !sweep_measure_curve(context, &sweep, &curve))
        return;

    /* At 50 % taken, any predictor mispredicts half of the branches. */
    const struct curve_point *never = &curve.points[0], *always = &curve.points[curve.count - 1];
    struct curve_point predicted = { 0, (never->time + always->time) / 2,
                                     (never->nanoseconds + always->nanoseconds) / 2,
                                     never->is_disturbed || always->is_disturbed };
    struct curve_point penalty = subtract_points(&curve.points[curve.count / 2], &predicted, 0.5);
    study_log_value(context, "mispredict_penalty", penalty.time > predicted.time ? &penalty : nullptr, nullptr,
                    nullptr);
}

enum { PATTERN_LENGTH_MAX = 262144, PATTERN_REPEATS = 4 };

static void build_pattern(const struct sweep_context *context, const struct sweep *, uint64_t length,
                          struct sweep_kernel *kernel)
{
    uint8_t *directions = context->buffer.bytes;
    uint64_t state = 0;
    kernel->iterations = length * MAX(PATTERN_REPEATS, 4 * BRANCHES_PER_SAMPLE / length);
    kernel->operations = 1;
    for (uint64_t i = 0; i < kernel->iterations; i++)
        directions[i] = i < length ? generate_random_bit(&state, 50) : directions[i - length];
    emit_code(&kernel->body, &code_branch_on_bytes);
}

STUDY("branches", pattern_length, "one branch in a repeating random pattern: the longest that is learnt")
{
    static const struct sweep sweep = { .series = "random", .x_unit = "outcomes", .build = build_pattern };
    struct curve curve = curve_create_geometric(8, PATTERN_LENGTH_MAX, 2);
    if (sweep_map_buffer(context, PATTERN_LENGTH_MAX * PATTERN_REPEATS) && sweep_measure_curve(context, &sweep, &curve))
        study_log_capacity(context, "pattern_length", curve_find_knee(&curve), "outcomes", 0);
}

static void build_jumps(const struct sweep_context *, const struct sweep *sweep, uint64_t count,
                        struct sweep_kernel *kernel)
{
    emit_copies(&kernel->body, sweep->code, count - 1);
    emit_loop_end(&kernel->body);
    kernel->iterations = MAX(4, 2 * BRANCHES_PER_SAMPLE / count);
    kernel->operations = count;
}

STUDY("branches", branch_targets, "a loop of jumps 16 bytes apart: how many targets the front end holds")
{
    static const struct sweep sweep = {
        .series = "jumps", .x_unit = "branches", .build = build_jumps, .code = &code_spaced_jump
    };
    struct curve curve = curve_create_geometric(16, 65536, 4);
    if (!sweep_measure_curve(context, &sweep, &curve))
        return;
    struct curve_plateau plateaus[8] = {};
    size_t count = curve_find_plateaus(&curve, 1.5, plateaus, ARRAY_LENGTH(plateaus));
    study_log_capacity(context, "fastest_branch_targets", plateaus[0].last, "branches", 0);
    study_log_capacity(context, "branch_targets", count > 1 ? plateaus[count - 2].last : nullptr, "branches", 0);
}

static void build_calls(const struct sweep_context *, const struct sweep *sweep, uint64_t depth,
                        struct sweep_kernel *kernel)
{
    emit_code(&kernel->body, &code_call_nest);
    emit_copies(&kernel->body, sweep->code, depth - 1);
    emit_code(&kernel->body, &code_return);
    kernel->size = kernel->body.size - code_call_nest.size;
    kernel->iterations = BRANCHES_PER_SAMPLE / depth;
    kernel->operations = depth;
}

STUDY("branches", return_stack, "nested calls: how deep their returns are predicted")
{
    static const struct sweep sweep = {
        .series = "calls", .x_unit = "calls", .build = build_calls, .code = &code_call_deeper
    };
    struct curve curve = curve_create_linear(2, 128, 2);
    if (sweep_measure_curve(context, &sweep, &curve))
        study_log_capacity(context, "return_stack", curve_find_knee(&curve), "calls", 0);
}
