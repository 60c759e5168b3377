#include "bench/engine/cycle_estimate.h"

#include "bench/engine/fragments.h"
#include "bench/engine/sibling.h"
#include "lib/math/statistics.h"

constexpr int COPIES = 256;
constexpr int CYCLES_PER_COPY = 96;
constexpr int LATENCY_MAX = 4;
constexpr int CALIBRATION_ROUNDS = 9;

static const struct dependency_chain {
    const struct machine_code *instruction;
    const char *required_features;
    const char *opcode;
    unsigned latency_min; /* On every SMT core whose NOP width is known. */
} chains[REFERENCE_CHAIN_COUNT] = {
    { &code_chain_add, "", nullptr, 1 },
    { &code_chain_crc32, "sse4_2", "\x0f\x38\xf1", 3 },
    { &code_chain_addsd, "", "\x0f\x58", 2 },
    { &code_chain_mulsd, "", "\x0f\x59", 3 },
};

/* Returns the difference between the two windows in instructions. */
static unsigned emit_chain(struct emitter *emitter, size_t chain, unsigned latency, struct window pair[2])
{
    struct window_plan plan = { .kind = WINDOW_READ,
                                .body = *chains[chain].instruction,
                                .loop = CYCLES_PER_COPY / latency,
                                .enters_by_jump = true,
                                .warm_up_runs = 1 };
    window_emit_pair(emitter, plan, COPIES, pair);
    return COPIES * (CYCLES_PER_COPY / latency);
}

double compute_cycles_per_tick(double cycles, const struct window_sample pair[2])
{
    double ticks = (double)pair[1].counts[COLUMN_TSC] - (double)pair[0].counts[COLUMN_TSC];
    return cycles / MAX(ticks, 1);
}

static double measure_chain_rate(const struct memory_region *space, const struct window windows[2],
                                 unsigned instruction_count)
{
    struct window_sample pair[2];
    for (size_t i = 0; i < 2; i++)
        window_execute(space, &windows[i], (struct call_request){}, &pair[i]);
    return compute_cycles_per_tick(instruction_count, pair);
}

static bool has_opcode(const struct machine_code *code, const char *opcode)
{
    enum { SEARCH_SIZE_MAX = 256 }; /* Longer code is not a single-instruction chain. */
    size_t length = strlen(opcode);
    for (size_t offset = 0; offset + length <= code->size && offset < SEARCH_SIZE_MAX; offset++)
        if (memcmp(code->bytes + offset, opcode, length) == 0)
            return true;
    return false;
}

/* Returns the first chain that is not clearly delayed: the fastest of equal chains would be chosen by noise. */
static size_t choose_chain(const struct cycle_calibration *calibration, const struct machine_code *measured)
{
    constexpr double SPEED_TOLERANCE = 1.003;
    size_t best = 0;
    for (size_t i = 1; i < REFERENCE_CHAIN_COUNT; i++) {
        double required_speed = best ? calibration->speeds[best] * SPEED_TOLERANCE : 1 / SPEED_TOLERANCE;
        if (calibration->latencies[i] && calibration->speeds[i] > required_speed &&
            !has_opcode(measured, chains[i].opcode))
            best = i;
    }
    return best;
}

static double measure_window_ticks(const struct memory_region *space, const struct window *window)
{
    struct window_sample sample;
    window_execute(space, window, (struct call_request){}, &sample);
    return (double)sample.counts[COLUMN_TSC];
}

/* The third quartile of the probe's widths: the sibling may be busy for most of the calibration. */
static void calibrate_nop_width(struct cycle_calibration *calibration, const struct memory_region *space,
                                struct emitter *emitter, const struct window chain[2], unsigned cycles)
{
    struct window probe = emit_sibling_probe(emitter);
    struct window empty = window_emit(emitter, &(struct window_plan){ .kind = WINDOW_READ, .warm_up_runs = 1 });
    double widths[CALIBRATION_ROUNDS], empty_ticks[CALIBRATION_ROUNDS];
    for (size_t round = 0; round < CALIBRATION_ROUNDS; round++)
        empty_ticks[round] = measure_window_ticks(space, &empty);
    calibration->empty_ticks = compute_order_statistics(empty_ticks, CALIBRATION_ROUNDS).trimmed_mean;

    /* A delayed chain makes the probe look faster, so each probe gets the higher of the speeds around it. */
    double speed = measure_chain_rate(space, chain, cycles);
    for (size_t round = 0; round < CALIBRATION_ROUNDS; round++) {
        double ticks = measure_window_ticks(space, &probe) - calibration->empty_ticks, earlier_speed = speed;
        speed = measure_chain_rate(space, chain, cycles);
        widths[round] = compute_nop_width(ticks, MAX(speed, earlier_speed));
    }
    (void)compute_order_statistics(widths, CALIBRATION_ROUNDS);
    calibration->best_nop_width = MAX(calibration->best_nop_width, widths[CALIBRATION_ROUNDS * 3 / 4]);
}

/* A busy sibling can delay the ADD chain by half, which would make a latency of 3 look like 2. Too low a latency is
 * safe only beside a chain with the right one, which then has the higher speed. */
unsigned infer_chain_latency(double ratio, unsigned latency_min)
{
    constexpr double TOLERANCE = 0.08;
    unsigned latency = ratio < LATENCY_MAX + 0.5 ? (unsigned)(ratio + 0.5) : 0;
    bool is_plausible = latency > MAX(latency_min, 1) && latency < ratio * (1 + TOLERANCE);
    return is_plausible ? latency : latency_min;
}

void calibrate_reference_chains(struct cycle_calibration *calibration, const struct memory_region *space,
                                const struct core *core)
{
    struct emitter emitter = code_space_create_emitter(space);
    struct window windows[REFERENCE_CHAIN_COUNT][2];
    unsigned instruction_count[REFERENCE_CHAIN_COUNT];
    char missing[FEATURE_NAME_SIZE];
    bool is_supported[REFERENCE_CHAIN_COUNT];
    for (size_t i = 0; i < REFERENCE_CHAIN_COUNT; i++) {
        is_supported[i] = has_cpu_features(&core->features, chains[i].required_features, missing);
        instruction_count[i] = emit_chain(&emitter, is_supported[i] ? i : 0, i ? 3 : 1, windows[i]);
    }

    /* Each chain is compared with the ADD chain of the same round, because the core frequency varies. */
    double ratios[REFERENCE_CHAIN_COUNT][CALIBRATION_ROUNDS];
    for (size_t round = 0; round < CALIBRATION_ROUNDS; round++) {
        double additions = measure_chain_rate(space, windows[0], instruction_count[0]);
        for (size_t i = 1; i < REFERENCE_CHAIN_COUNT; i++)
            ratios[i][round] = additions / measure_chain_rate(space, windows[i], instruction_count[i]);
    }
    calibration->latencies[0] = 1;
    calibration->speeds[0] = 1;
    for (size_t i = 1; i < REFERENCE_CHAIN_COUNT; i++) {
        double ratio = compute_order_statistics(ratios[i], CALIBRATION_ROUNDS).median;
        bool is_known = is_supported[i] && get_known_nop_width(&core->cpu) > 0;
        calibration->latencies[i] = infer_chain_latency(ratio, is_known ? chains[i].latency_min : 0);
        calibration->speeds[i] = calibration->latencies[i] / ratio;
    }
    size_t best = choose_chain(calibration, &(struct machine_code){});
    calibrate_nop_width(calibration, space, &emitter, windows[best],
                        instruction_count[best] * calibration->latencies[best]);
    calibration->timestamp = cpu_read_tsc();
}

double emit_reference_windows(struct emitter *emitter, const struct cycle_calibration *calibration,
                              const struct machine_code *measured, struct window pair[2])
{
    size_t best = choose_chain(calibration, measured);
    return emit_chain(emitter, best, calibration->latencies[best], pair) * calibration->latencies[best];
}
