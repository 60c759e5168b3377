#include "bench/engine/sibling.h"

#include "bench/engine/fragments.h"
#include "lib/math/statistics.h"

/* With the loop's fused DEC and JNZ, a multiple of every width from 4 to 8 but 7. */
constexpr unsigned PROBE_SLOTS = 240;
constexpr unsigned PROBE_ITERATIONS = 128;

struct window emit_sibling_probe(struct emitter *emitter)
{
    return window_emit(emitter, &(struct window_plan){ .kind = WINDOW_READ,
                                                       .body = code_three_byte_nop,
                                                       .copies = PROBE_SLOTS - 1,
                                                       .loop = PROBE_ITERATIONS,
                                                       .enters_by_jump = true,
                                                       .warm_up_runs = 1 });
}

double compute_nop_width(double ticks, double speed)
{
    return PROBE_SLOTS * PROBE_ITERATIONS / MAX(ticks * speed, 1);
}

bool is_sibling_idle(double width, double known_width, double best_width)
{
    return width >= 0.95 * known_width && width >= 0.975 * best_width;
}

/* A throughput that the sibling has halved can be a whole number too, but it has more instructions per cycle. */
bool is_undelayed_chain(double cycles, double uncertainty, uint64_t instruction_count)
{
    constexpr double TOLERANCE = 0.004;
    constexpr double CYCLES_MAX = 32; /* Above that, too many values are near a whole number. */
    double whole_cycles = (double)(uint64_t)(MAX(cycles, 0) + 0.5);
    return instruction_count && whole_cycles >= 2 * (double)instruction_count && whole_cycles <= CYCLES_MAX &&
           MAX(compute_abs(cycles - whole_cycles), uncertainty) <= TOLERANCE * whole_cycles;
}
