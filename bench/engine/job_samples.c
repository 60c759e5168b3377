/* Executes the windows of a job, retries disturbed samples and reports failures. */
#include "bench/engine/fault.h"
#include "bench/engine/job.h"
#include "pmu/cpu/exception.h"

struct call_request job_get_call(struct measurement_job *job, enum window_role role)
{
    const struct measurement_config *config = job->config;
    if (role >= KERNEL_ROLE_COUNT)
        return (struct call_request){ .ring = MAX(job->mode->helper_ring, config->ring) };
    uint64_t timeout_ms = job->kernel->flags & KERNEL_FROM_USER ? config->timeout_ms : 0;
    return (struct call_request){
        .ring = config->ring,
        .is_repeatable_user_code = job->kernel->flags & KERNEL_FROM_USER,
        .timeout_ticks = session_us_to_ticks(job->session, timeout_ms * 1000 * (1 + job->plan.warm_up_runs)),
        .measures_cpu_time = job->is_slow,
        .views = !job->mode->uses_range_views ? nullptr
                 : role <= ROLE_LONG          ? range_select_views(&job->range, nullptr)
                                              : range_select_views(&job->range, &job->windows[role]),
    };
}

void job_randomize_phase(struct measurement_job *job)
{
    for (uint64_t count = ADVANCE_RANDOM(job->random_state) >> 57; count; count--)
        __asm__ volatile("");
}

/* A jump to an invalid address does not record its source, so the window is single-stepped to find it. */
static void describe_abort(struct measurement_job *job, enum window_role role, struct window_sample *sample)
{
    enum { TRACE_STEPS = 20000 };
    const struct window *window = &job->windows[role];
    struct call_result result = sample->call_result;
    if (job->core->capabilities.has_ring0 && fault_is_outside_code(job->kernel, window, &result)) {
        struct call_request call = job_get_call(job, role);
        call.trace_steps = TRACE_STEPS;
        window_execute(job->counting.code_space, window, call, sample);
        if (sample->call_result.status == CALL_FAULTED && sample->call_result.rip == result.rip)
            result.previous_rip = sample->call_result.previous_rip;
    }
    fault_describe(job->kernel, window, job->config->timeout_ms, &result, job->error);
}

static bool fail_job(struct measurement_job *job, enum window_role role, enum sample_status status,
                     struct window_sample *sample)
{
    static const char *const messages[] = {
        [SAMPLE_DISTURBED] = "every sample was disturbed by an SMI, an NMI, a wrap or the OS: make the kernel shorter",
        [SAMPLE_WRAPPED] = "a counter wraps within one sample, so its count is unknown: make the kernel shorter",
        [SAMPLE_REPROGRAMMED] =
            "the counters' configuration or values were changed during a sample, so it has no count",
        [SAMPLE_MARKERS_UNPAIRED] =
            "the markers did not run in pairs: each pause or region needs its one resume or end",
    };
    job->failed = true;
    job->page_faulted = sample->call_result.status == CALL_FAULTED && sample->call_result.vector == VECTOR_PAGE_FAULT;
    if (status == SAMPLE_ABORTED)
        describe_abort(job, role, sample);
    else
        error_format_message(job->error, "%s", messages[status]);
    return false;
}

static enum sample_status take_sample(struct measurement_job *job, enum window_role role, struct window_sample *sample)
{
    if (job->is_timed)
        job_randomize_phase(job);
    enum sample_status status =
        counting_take_sample(&job->counting, &job->windows[role], job_get_call(job, role), sample);
    job->was_preempted |= status == SAMPLE_DISTURBED && job->core->capabilities.is_preemptible;
    return status;
}

bool job_execute_window(struct measurement_job *job, enum window_role role, struct window_sample *sample)
{
    enum sample_status status = take_sample(job, role, sample);
    return status == SAMPLE_VALID || status == SAMPLE_DISTURBED || status == SAMPLE_WRAPPED ||
           fail_job(job, role, status, sample);
}

/* Linux saves and restores the counters of a thread that it preempts, so such a sample still has counts. */
static bool is_usable_despite_preemption(const struct measurement_job *job, enum window_role role,
                                         const struct window_sample *sample)
{
    return job->accepts_preemption && role < KERNEL_ROLE_COUNT && !sample->counter_decreased &&
           !sample->markers_unpaired;
}

bool job_take_sample(struct measurement_job *job, enum window_role role, struct window_sample *sample)
{
    enum { ATTEMPTS_MIN = 8, ATTEMPTS_MAX = 1000, RETRY_MICROSECONDS = 2000000 };
    enum { PREEMPTED_ATTEMPTS = 2, PREEMPTED_MICROSECONDS = 50000 };
    uint64_t start = cpu_read_tsc();
    unsigned wrap_count = 0;
    for (unsigned attempt_count = 1;; attempt_count++) {
        enum sample_status status = take_sample(job, role, sample);
        if (status == SAMPLE_VALID)
            return true;
        uint64_t elapsed = cpu_read_tsc() - start;
        job->accepts_preemption |= job->core->capabilities.is_preemptible && role < KERNEL_ROLE_COUNT &&
                                   attempt_count >= PREEMPTED_ATTEMPTS &&
                                   elapsed > session_us_to_ticks(job->session, PREEMPTED_MICROSECONDS);
        if (status == SAMPLE_DISTURBED && is_usable_despite_preemption(job, role, sample))
            return true;
        /* The counters restart from zero after a wrap, so a second wrap means that the sample is too long. */
        wrap_count = status == SAMPLE_WRAPPED ? wrap_count + 1 : 0;
        bool retries_exhausted =
            attempt_count >= ATTEMPTS_MAX ||
            (attempt_count >= ATTEMPTS_MIN && elapsed > session_us_to_ticks(job->session, RETRY_MICROSECONDS));
        if (wrap_count != 1 && (status != SAMPLE_DISTURBED || retries_exhausted))
            return fail_job(job, role, status, sample);
        job->discarded_count++;
    }
}
