/* The state of one kernel's measurement. job.c sets it up, job_windows.c emits its code and job_samples.c runs it. */
#pragma once

#include "bench/engine/background_load.h"
#include "bench/engine/engine_state.h"
#include "bench/engine/measure.h"
#include "bench/engine/range.h"

/* The short window is subtracted from the long one. The other pairs measure a transition, a call and a cycle. */
enum window_role {
    ROLE_SHORT,
    ROLE_LONG,
    ROLE_TRANSITION_SHORT,
    ROLE_TRANSITION_LONG,
    ROLE_DELAYED_CALL_SHORT,
    ROLE_DELAYED_CALL_LONG,
    KERNEL_ROLE_COUNT,
    ROLE_REFERENCE_SHORT = KERNEL_ROLE_COUNT,
    ROLE_REFERENCE_LONG,
    ROLE_SIBLING_PROBE,
    ROLE_EVENT_PROBE_SHORT,
    ROLE_EVENT_PROBE_LONG,
    WINDOW_ROLE_COUNT,
};

struct measurement_job {
    const struct measure_request *request;
    struct session *session;
    struct core *core;
    const struct kernel *kernel;
    const struct measurement_config *config;
    const struct measurement_mode *mode;
    struct workspace *workspace;
    struct engine_cpu_state *cpu_state;
    struct memory_region buffer;
    struct code_range range;
    const bool *timed_events; /* For each event of the evlist: whether its count depends on timing. */
    bool is_timed;            /* At least one event does. */
    bool is_slow;             /* The long window lasts a millisecond or more. */
    bool extrapolates_call;   /* The short window is extrapolated from two that hold a dependency chain. */
    bool varies_layout;       /* window_plan.layout_variant changes in each round. */
    bool is_short;            /* The window lasts less than 1/8 of the target duration. */
    bool counts_flops;
    unsigned added_iterations, iterations_max; /* Of a loop that calibration added. */
    bool probes_sibling;
    unsigned batch_size; /* Executions of each window that are averaged into one sample. */
    bool has_markers;
    bool has_reference; /* A chain of known cost runs between the samples. */
    double reference_cycles;
    bool is_warmed_up;

    /* The long window; the short one has `extra_copies` fewer. */
    struct window_plan plan;
    size_t extra_copies;

    /* On the acquired core. */
    struct counting_context counting;
    struct window windows[WINDOW_ROLE_COUNT]; /* An unused one has entry 0. */
    unsigned discarded_count;                 /* In the current pass. */
    uint64_t random_state;
    bool was_preempted;
    bool accepts_preemption; /* Set when retries yield no sample without preemption. */
    bool failed, page_faulted;
    struct error *error;
};

/* Checks the kernel and maps its memory. Close the job after a failure too. */
[[nodiscard]] bool job_open(struct measurement_job *job);
void job_close(struct measurement_job *job);

bool job_has_feature(const struct measurement_job *job, const char *name);

/* The number of body executions in the long window minus that in the short one. */
uint64_t job_count_executions(const struct measurement_job *job);

/* Reserves code space for a long and a short window of job->plan with these numbers of copies, then calls `work` on the
 * core. Fails if `work` sets job->failed. */
[[nodiscard]] bool job_run_on_cpu(struct measurement_job *job, size_t long_copies, size_t short_copies,
                                  void (*work)(void *), void *argument);

/* The functions below run on the acquired core. */

void job_program_counters(struct measurement_job *job, const struct pass *pass);

/* Emits every window of the job, with `plan` as the long one. */
void job_emit_windows(struct measurement_job *job, const struct window_plan *plan);

/* Emits only the long window and the windows that calibrate its transitions. */
void job_emit_trial(struct measurement_job *job, const struct window_plan *plan);

struct call_request job_get_call(struct measurement_job *job, enum window_role role);

/* Waits for a random time, so that the next window starts at a random phase of a clock that advances in steps. */
void job_randomize_phase(struct measurement_job *job);

/* Retries until a sample is valid, counting the others in job->discarded_count. Fails the job if none is. */
[[nodiscard]] bool job_take_sample(struct measurement_job *job, enum window_role role, struct window_sample *sample);

/* Executes a window whose counts are not used, so that a disturbed or wrapped sample is no failure. */
[[nodiscard]] bool job_execute_window(struct measurement_job *job, enum window_role role, struct window_sample *sample);

constexpr int TRANSITION_COPIES = 4;
