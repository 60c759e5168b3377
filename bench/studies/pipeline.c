/* The out-of-order core: issue width, buffer capacities and move elimination. */
#include "bench/studies/pointer_chain.h"

extern const struct machine_code code_eight_mixed, code_eight_nops;
extern const struct machine_code code_first_miss, code_second_miss, code_fence;
extern const struct machine_code code_filler_integer, code_filler_vector, code_filler_load, code_filler_store;
extern const struct machine_code code_general_multiply, code_general_moves, code_vector_multiply, code_vector_moves;

static void build_wide_loop(const struct sweep_context *, const struct sweep *sweep, uint64_t length,
                            struct sweep_kernel *kernel)
{
    enum { INSTRUCTIONS_PER_SAMPLE = 262144 };
    emit_copies(&kernel->body, sweep->code, length / 8);
    emit_loop_end(&kernel->body);
    kernel->iterations = INSTRUCTIONS_PER_SAMPLE / length;
    kernel->operations = length + 1; /* DEC and JNZ take one slot between them on most cores. */
}

static void measure_issue_width(struct sweep_context *context, const char *series, const struct machine_code *code,
                                const char *name)
{
    struct sweep sweep = { .series = series, .x_unit = "instructions", .rate_unit = "instructions", .code = code };
    sweep.build = build_wide_loop;
    struct curve curve = curve_create_geometric(128, 16384, 1);
    if (!sweep_measure_curve(context, &sweep, &curve))
        return;
    const struct curve_point *best = curve.points;
    for (size_t i = 1; i < curve.count; i++)
        if (curve.points[i].time < best->time)
            best = &curve.points[i];
    study_log_value(context, name, best, "instructions", nullptr);
}

STUDY("core", issue_width, "loops of independent instructions: the most that the core sustains a cycle")
{
    measure_issue_width(context, "mixed", &code_eight_mixed, "issue_width");
    measure_issue_width(context, "nops", &code_eight_nops, "nop_width");
}

/* Henry Wong's method: two loads that miss every cache, separated by filler instructions. The misses overlap while the
 * buffer that the fillers use can hold the whole sequence; above that length the time doubles. */
enum { MISS_PAIRS = 64, MISS_STRIDE = PAGE_AND_LINE(4096) };

/* sweep->parameter is the number of buffer entries that the two loads occupy. */
static void build_miss_pair(const struct sweep_context *context, const struct sweep *sweep, uint64_t entries,
                            struct sweep_kernel *kernel)
{
    build_pointer_chain(&context->buffer, 2 * MISS_PAIRS, MISS_STRIDE, CHAIN_SHUFFLED, kernel);
    emit_code(&kernel->body, &code_first_miss);
    for (uint64_t i = 0; i < entries - sweep->parameter; i++)
        emit_code(&kernel->body, sweep->code == &code_filler_integer && i % 2 ? &code_filler_vector : sweep->code);
    emit_code(&kernel->body, &code_second_miss);
    emit_code(&kernel->body, &code_fence);
    emit_loop_end(&kernel->body);
    kernel->setup = &code_chase_flush;
    kernel->iterations = MISS_PAIRS;
    kernel->operations = 1;
}

static void measure_buffer_capacity(struct sweep_context *context, const char *fillers,
                                    const struct machine_code *filler, uint64_t load_entry_count, struct curve curve)
{
    struct sweep sweep = { .series = fillers, .x_unit = "entries", .build = build_miss_pair, .code = filler };
    sweep.parameter = load_entry_count;
    if (sweep_map_buffer(context, 2 * MISS_PAIRS * MISS_STRIDE) && sweep_measure_curve(context, &sweep, &curve))
        study_log_capacity(context, context->study_name, curve_find_step(&curve), "entries", 0);
}

STUDY("core", reorder_buffer, "instructions between two cache misses: how many can be in flight")
{
    measure_buffer_capacity(context, "mixed", &code_filler_integer, 2, curve_create_linear(16, 1024, 8));
}

STUDY("core", load_buffer, "loads between two cache misses: how many can be in flight")
{
    measure_buffer_capacity(context, "loads", &code_filler_load, 2, curve_create_linear(8, 384, 4));
}

STUDY("core", store_buffer, "stores between two cache misses: how many can be in flight")
{
    measure_buffer_capacity(context, "stores", &code_filler_store, 0, curve_create_linear(4, 192, 2));
}

static const struct register_file {
    const char *series, *result_name;
    const struct machine_code *chain_instruction, *two_moves;
} register_files[] = {
    { "general", "general_move_latency", &code_general_multiply, &code_general_moves },
    { "vector", "vector_move_latency", &code_vector_multiply, &code_vector_moves },
};

static void build_moves(const struct sweep_context *, const struct sweep *sweep, uint64_t moves,
                        struct sweep_kernel *kernel)
{
    enum { CHAIN_INSTRUCTION_COUNT = 16 };
    const struct register_file *file = &register_files[sweep->parameter];
    for (unsigned i = 0; i < CHAIN_INSTRUCTION_COUNT; i++) {
        emit_code(&kernel->body, file->chain_instruction);
        emit_copies(&kernel->body, file->two_moves, moves / 2);
    }
    emit_loop_end(&kernel->body);
    kernel->iterations = 512;
    kernel->operations = CHAIN_INSTRUCTION_COUNT;
}

STUDY("core", move_elimination, "register moves in a chain of multiplications: the latency that each adds")
{
    for (size_t i = 0; i < ARRAY_LENGTH(register_files); i++) {
        struct sweep sweep = { .series = register_files[i].series, .x_unit = "moves", .build = build_moves };
        sweep.parameter = i;
        struct curve curve = curve_create_linear(0, 4, 2);
        if (!sweep_measure_curve(context, &sweep, &curve))
            return;
        const struct curve_point *last_point = &curve.points[curve.count - 1];
        struct curve_point move = subtract_points(last_point, &curve.points[0], (double)last_point->x);
        if (move.time < 0) /* Noise around 0. */
            move = (struct curve_point){ .x = move.x };
        bool eliminated = move.time < 0.5;
        study_log_value(context, register_files[i].result_name, &move, nullptr,
                        eliminated ? "eliminated" : "not eliminated");
    }
}
