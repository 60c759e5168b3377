/* Trial runs that determine how a snippet may be repeated. */
#include "bench/engine/calibrate.h"
#include "lib/formats/instruction_length.h"

constexpr unsigned STEPS_MAX = 1024;

static struct call_result run_trial(struct measurement_job *job, const struct window_plan *plan, unsigned trace_steps)
{
    struct emitter emitter = code_space_create_emitter(job->counting.code_space);
    struct window window = window_emit(&emitter, plan);
    struct call_request call = job_get_call(job, ROLE_LONG);
    call.trace_steps = trace_steps;
    call.trace_deferred = true;
    struct window_sample sample;
    window_execute(job->counting.code_space, &window, call, &sample);
    return sample.call_result;
}

struct traced_path {
    unsigned step_count; /* 0 if the execution faulted. */
    uint64_t hash;
};

/* Single-stepping needs no PMU, and stops at each iteration of a REP string instruction too. */
static struct traced_path trace_execution(struct measurement_job *job, uint64_t earlier_executions)
{
    struct window_plan plan = job->plan;
    plan.copies = earlier_executions ? 1 : 0;
    plan.loop = (unsigned)MIN(earlier_executions, INT32_MAX);
    plan.loop_kind = LOOP_IN_MEMORY;
    plan.traces_extra_copy = true;
    plan.warm_up_runs = 0;
    struct call_result result = run_trial(job, &plan, STEPS_MAX);
    if (result.status != CALL_RETURNED && result.step_count != STEPS_MAX)
        return (struct traced_path){};
    /* The distance to a marker's handler differs in each trial, and so would the hash. */
    return (struct traced_path){ result.step_count, plan.marker_count ? 0 : result.path_hash };
}

/* Code whose path varies, as with a branch on random bits, soon takes its first path again. If the path follows a
 * counter, it does so after a multiple of its period: the last trial is at a multiple of most periods in use. */
static bool repeats_first_path(struct measurement_job *job, struct traced_path first, uint64_t earlier_executions)
{
    constexpr unsigned TRIAL_COUNT = 64;
    constexpr uint64_t COMMON_PERIOD = 1024 * 125;
    for (unsigned i = 0; i <= TRIAL_COUNT; i++) {
        struct traced_path path = trace_execution(job, i < TRIAL_COUNT ? earlier_executions + i : COMMON_PERIOD);
        if (path.step_count == first.step_count && path.hash == first.hash)
            return true;
        if (!path.step_count) /* Sampling reports a fault within the window. */
            return i < TRIAL_COUNT;
        if (path.step_count == STEPS_MAX)
            return false;
    }
    return false;
}

bool check_consumes_setup(struct measurement_job *job)
{
    if (count_straight_line_instructions(job->plan.body.bytes, job->plan.body.size) || !job->plan.body.size)
        return false;
    struct traced_path first = trace_execution(job, 0);
    if (first.step_count == STEPS_MAX) /* Too long to compare, and long enough to measure without copies. */
        return true;
    uint64_t executions = job->plan.copies * MAX(job->plan.loop, 1);
    return first.step_count && (!repeats_first_path(job, first, 1) || !repeats_first_path(job, first, executions));
}

/* No write of a constant leaves the expected value for both start values. */
static bool preserves_r15(struct measurement_job *job, struct window_plan plan)
{
    const struct window_data *data = code_space_get_data(job->counting.code_space);
    plan.loop_kind = LOOP_IN_MEMORY_AND_R15;
    plan.warm_up_runs = 0;
    for (uint32_t expected = 0; expected < 2; expected++) {
        plan.r15 = plan.loop + expected;
        if (run_trial(job, &plan, 0).status != CALL_RETURNED || data->r15 != expected)
            return false;
    }
    return true;
}

bool check_r15_is_free(struct measurement_job *job)
{
    struct window_plan setup_only = job->plan, shorter = job->plan;
    setup_only.copies = setup_only.loop = 0;
    shorter.copies -= job->extra_copies;
    return preserves_r15(job, setup_only) && preserves_r15(job, shorter) && preserves_r15(job, job->plan);
}
