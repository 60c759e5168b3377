/* Chooses between a gate window and a read window. */
#include "bench/engine/calibrate.h"
#include "lib/math/statistics.h"
#include "pmu/events/arch_events.h"

/* The spread of the cycles in an empty window, or a negative number if they cannot be counted. */
static double measure_empty_window_spread(struct counting_context *counting, struct emitter *emitter,
                                          enum window_kind kind)
{
    enum { WARM_UP = 2, SAMPLES = 9 };
    struct window window = window_emit(emitter, &(struct window_plan){ .kind = kind, .counters = counting->counters });
    double cycles[WARM_UP + SAMPLES];
    for (size_t i = 0; i < ARRAY_LENGTH(cycles); i++) {
        struct window_sample sample;
        window_execute(counting->code_space, &window, (struct call_request){}, &sample);
        if (sample.call_result.status != CALL_RETURNED)
            return -1;
        cycles[i] = (double)sample.counts[FIRST_COUNTER_COLUMN];
    }
    return compute_order_statistics(cycles + WARM_UP, SAMPLES).spread;
}

/* In a tie the gate window is preferred, because it counts less of the harness. */
static void compare_windows(void *argument)
{
    struct measurement_job *job = argument;
    const struct pmu *pmu = &job->core->pmu;
    struct pass pass = { .counter_count = 1 };
    pass.counters[0] = (struct counter_config){ .counter = find_first_bit(pmu->state.usable),
                                                .config = pmu_get_cycles_config(pmu),
                                                .rings = RINGS_ALL };
    job_program_counters(job, &pass);
    struct emitter emitter = code_space_create_emitter(job->counting.code_space);
    bool has_gate = job->counting.active.global_ctrl.msr && !job->counting.active.counters[0].rejected;
    double gate_spread = has_gate ? measure_empty_window_spread(&job->counting, &emitter, WINDOW_GATE) : -1;
    bool prefers_gate =
        gate_spread == 0 ||
        (gate_spread > 0 && gate_spread <= measure_empty_window_spread(&job->counting, &emitter, WINDOW_READ));
    job->cpu_state->preferred_window = prefers_gate ? WINDOW_GATE : WINDOW_READ;
    counting_stop_pass(&job->counting);
}

static const char *get_gate_window_error(const struct measurement_job *job)
{
    const struct pmu *pmu = &job->core->pmu;
    if (job->config->ring)
        return "ring 3 cannot write the global control";
    if (!pmu->state.usable || !pmu->caps.has_global_ctrl)
        return "this PMU has no global control";
    return pmu->selftest.global_ctrl_disabled ? "the global control failed the self-test" : nullptr;
}

bool choose_window_kind(struct measurement_job *job, bool has_counters, enum window_kind *kind)
{
    const char *gate_error = get_gate_window_error(job);
    *kind = job->config->window;
    if (*kind == WINDOW_GATE && gate_error)
        return error_set(job->error, "--window gate cannot be used: %s; use --window read", gate_error);
    if (gate_error || !has_counters)
        *kind = WINDOW_READ;
    if (*kind != WINDOW_AUTO)
        return true;
    if (job->cpu_state->preferred_window == WINDOW_AUTO && !job_run_on_cpu(job, 0, 0, compare_windows, job))
        return false;
    *kind = job->cpu_state->preferred_window;
    return true;
}
