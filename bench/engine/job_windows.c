/* Emits the windows of a job. */
#include "bench/engine/call_site.h"
#include "bench/engine/fragments.h"
#include "bench/engine/job.h"
#include "bench/engine/markers.h"
#include "bench/engine/sibling.h"

/* A pause and a resume with nothing between them, in the same form as the kernel's. */
static void emit_marker_calibration(struct measurement_job *job, struct emitter *emitter, struct window_plan plan)
{
    static const uint64_t pair[] = { MARKER_PAUSE, MARKER_RESUME };
    if (job->kernel->program) {
        struct window_data *data = code_space_get_data(job->counting.code_space);
        markers_emit_callees(emitter, plan.counters, job->kernel, data->callees);
        plan.body = code_call_both_markers;
        plan.pointers[SCRATCH_R14] = emitter->data_address + WINDOW_DATA_OFFSET(callees);
        plan.pointers[SCRATCH_RSP] = emitter->data_address + SMALL_PAGE;
    } else {
        plan.body = (struct machine_code){ (const uint8_t *)pair, sizeof pair };
        plan.marker_count = ARRAY_LENGTH(pair);
    }
    window_emit_pair(emitter, plan, TRANSITION_COPIES, &job->windows[ROLE_TRANSITION_SHORT]);
}

/* A short window with no copies keeps the loop, so that the loop is subtracted too. */
static struct window_plan get_short_plan(const struct measurement_job *job, struct window_plan plan)
{
    plan.copies -= job->extra_copies;
    if (!plan.copies) {
        plan.body = job->kernel->baseline;
        plan.copies = 1;
        plan.marker_count = plan.body.size ? plan.marker_count : 0;
    }
    return plan;
}

static void emit_delayed_calls(struct measurement_job *job, struct emitter *emitter, struct window_plan plan)
{
    static const struct delay_chain chains[] = { { &code_chain_imul, 8 }, { &code_chain_add, 32 } };
    uint8_t bytes[CALL_SITE_SIZE_MAX];
    for (unsigned i = 0; i < 2; i++) {
        struct delay_chain chain = chains[plan.layout_variant / 2 % ARRAY_LENGTH(chains)];
        chain.length *= i + 1;
        struct call_target target = job->kernel->baseline_target;
        plan.body = target.address ? build_call_site(bytes, target, chain) : *chain.instruction;
        plan.copies = target.address ? 1 : chain.length;
        job->windows[ROLE_DELAYED_CALL_SHORT + i] = window_emit(emitter, &plan);
    }
}

static void emit_event_probe(struct measurement_job *job, struct emitter *emitter, struct window_counters counters)
{
    struct window_plan plan = { .kind = WINDOW_READ, .counters = counters, .body = code_event_probe };
    if (job->counts_flops && job_has_feature(job, "avx")) /* Only then: wide vectors can lower the frequency. */
        plan.body = job_has_feature(job, "avx512f") ? code_event_probe_avx512 : code_event_probe_avx;
    plan.pointers[SCRATCH_R14] = emitter->data_address + WINDOW_DATA_OFFSET(delay_count);
    plan.pointers[SCRATCH_RSP] = emitter->data_address + SMALL_PAGE;
    for (; plan.copies < 2; plan.copies++)
        job->windows[ROLE_EVENT_PROBE_SHORT + plan.copies] = window_emit(emitter, &plan);
}

static void emit_kernel_windows(struct measurement_job *job, struct emitter *emitter, const struct window_plan *plan,
                                bool with_short)
{
    for (enum window_role role = 0; role < WINDOW_ROLE_COUNT; role++)
        job->windows[role].entry = 0;
    job->windows[ROLE_LONG] = window_emit(emitter, plan);
    if (with_short) {
        struct window_plan shorter = get_short_plan(job, *plan);
        job->windows[ROLE_SHORT] = window_emit(emitter, &shorter);
    }
    if (job->extrapolates_call)
        emit_delayed_calls(job, emitter, *plan);
    struct window_plan empty_plan = { .kind = plan->kind,
                                      .counters = plan->counters,
                                      .warm_up_runs = plan->warm_up_runs,
                                      .clears_markers = plan->clears_markers };
    workspace_get_pointers(job->workspace, empty_plan.pointers);
    if (job->has_markers)
        emit_marker_calibration(job, emitter, empty_plan);
    if (job->mode->uses_range_views) {
        empty_plan.body = code_nop;
        window_emit_pair(emitter, empty_plan, 1, &job->windows[ROLE_TRANSITION_SHORT]);
        range_build_views(&job->range, job->counting.code_space, &job->windows[ROLE_LONG],
                          &job->windows[ROLE_TRANSITION_SHORT]);
    }
}

void job_emit_trial(struct measurement_job *job, const struct window_plan *plan)
{
    struct emitter emitter = code_space_create_emitter(job->counting.code_space);
    emit_kernel_windows(job, &emitter, plan, false);
}

void job_emit_windows(struct measurement_job *job, const struct window_plan *plan)
{
    struct emitter emitter = code_space_create_emitter(job->counting.code_space);
    emit_kernel_windows(job, &emitter, plan, true);
    if (job->has_reference)
        job->reference_cycles = emit_reference_windows(&emitter, &job->cpu_state->cycle_calibration, &job->kernel->body,
                                                       &job->windows[ROLE_REFERENCE_SHORT]);
    if (job->probes_sibling)
        job->windows[ROLE_SIBLING_PROBE] = emit_sibling_probe(&emitter);
    if (job->core->capabilities.may_silence_events && plan->counters.count)
        emit_event_probe(job, &emitter, plan->counters);
}
