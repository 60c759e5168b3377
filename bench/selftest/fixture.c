#include "bench/selftest/fixture.h"

#include "bench/engine/window_run.h"
#include "pmu/cpu/exception.h"
#include "pmu/drivers/counter_msrs.h"
#include "pmu/events/arch_events.h"

enum {
    SAMPLE_COUNT = 3,
    ATTEMPTS_MAX = 12,
    COUNT_TOLERANCE = 8, /* The exact counts are 20,000 or more, so 0.1 % is at least 20. */
};

static void set_first_error(struct selftest_fixture *fixture, const char *message)
{
    fixture->first_error = fixture->first_error ? fixture->first_error : message;
}

static bool has_instructions_event(const struct pmu *pmu)
{
    return pmu->caps.kind != PMU_INTEL || (pmu->caps.architectural_events & BIT(ARCH_INSTRUCTIONS));
}

bool fixture_counts_instructions(const struct selftest_fixture *fixture, unsigned counter)
{
    return counter_is_fixed(counter) ? counter == FIXED_INSTRUCTIONS : has_instructions_event(&fixture->core->pmu);
}

struct counter_config fixture_get_default_config(const struct selftest_fixture *fixture, unsigned counter)
{
    const struct pmu *pmu = &fixture->core->pmu;
    return (struct counter_config){
        .counter = counter,
        .config = has_instructions_event(pmu) ? EVENT_INSTRUCTIONS : pmu_get_cycles_config(pmu),
        .rings = RINGS_ALL,
    };
}

/* An addition chain wastes no slots on bad speculation or in the front end. Mispredictions cause only the former, since
 * the refill counts as bad speculation. Taken branches limit the front end to a fraction of its width. */
const struct selftest_workload *fixture_get_workload(unsigned counter)
{
    enum { FIXED_BAD_SPECULATION = FIRST_FIXED_COUNTER + 4, FIXED_FRONTEND_BOUND };
    return counter == FIXED_BAD_SPECULATION  ? &workload_mispredicts
           : counter == FIXED_FRONTEND_BOUND ? &workload_branches
                                             : &workload_chain;
}

void fixture_release_counters(struct selftest_fixture *fixture)
{
    if (fixture->active_pass.pass)
        fixture->core->pmu.core_ops->stop(&fixture->active_pass);
    fixture->active_pass.pass = nullptr;
}

static void program_pass(struct selftest_fixture *fixture)
{
    fixture->active_pass = (struct active_pass){ .pmu = &fixture->core->pmu, .pass = &fixture->pass };
    fixture->core->pmu.core_ops->start(&fixture->active_pass);
    for (size_t i = 0; i < fixture->pass.counter_count; i++)
        if (fixture->active_pass.counters[i].rejected)
            set_first_error(fixture, "the PMU or the hypervisor rejected the event");
}

void fixture_program_counter(struct selftest_fixture *fixture, struct counter_config config)
{
    fixture_release_counters(fixture);
    fixture->pass.counter_count = 1;
    fixture->pass.counters[0] = config;
    program_pass(fixture);
}

void fixture_program_defaults(struct selftest_fixture *fixture, uint64_t counters)
{
    fixture_release_counters(fixture);
    fixture->pass.counter_count = 0;
    FOR_EACH_BIT (counter, counters)
        if (fixture->pass.counter_count < PASS_COUNTERS_MAX)
            fixture->pass.counters[fixture->pass.counter_count++] = fixture_get_default_config(fixture, counter);
    program_pass(fixture);
}

uint64_t fixture_read_msr(struct selftest_fixture *fixture, uint32_t address)
{
    uint64_t value;
    if (read_msr_safe(address, &value))
        return value;
    set_first_error(fixture, "RDMSR faulted");
    return 0;
}

void fixture_write_msr(struct selftest_fixture *fixture, uint32_t address, uint64_t value)
{
    if (!msr_save_and_write(&fixture->active_pass.journal, address, value))
        set_first_error(fixture, "WRMSR faulted");
}

uint64_t fixture_read_counter(struct selftest_fixture *fixture, unsigned counter)
{
    return fixture_read_msr(fixture, counter_get_value_msr(&fixture->core->pmu, counter));
}

void fixture_write_counter(struct selftest_fixture *fixture, unsigned counter, uint64_t value)
{
    const struct pmu *pmu = &fixture->core->pmu;
    fixture_write_msr(fixture, counter_get_value_msr(pmu, counter),
                      value & make_low_mask(pmu_get_counter_width(pmu, counter)));
}

void fixture_clear_control(struct selftest_fixture *fixture, unsigned counter, uint64_t bits)
{
    uint32_t control = counter_get_control_msr(&fixture->core->pmu, counter);
    fixture_write_msr(fixture, control, fixture_read_msr(fixture, control) & ~bits);
}

void fixture_stop_counter(struct selftest_fixture *fixture, unsigned counter)
{
    fixture_clear_control(fixture, counter, counter_get_control_mask(counter));
}

bool fixture_has_full_writes(const struct selftest_fixture *fixture, unsigned counter)
{
    const struct pmu *pmu = &fixture->core->pmu;
    return pmu->caps.kind != PMU_INTEL || counter_is_fixed(counter) || pmu->caps.full_width_writes;
}

/* Uses only read windows, so that no check except global-gate depends on the global control. */
static struct window emit_window(struct selftest_fixture *fixture, struct emitter *emitter, struct machine_code body,
                                 bool reads_counters)
{
    struct window_plan plan = {
        .kind = WINDOW_READ,
        .counters = { &fixture->active_pass, reads_counters ? fixture->pass.counter_count : 0 },
        .body = body,
        .copies = 1,
    };
    workspace_get_pointers(&fixture->workspace, plan.pointers);
    return window_emit(emitter, &plan);
}

static bool run_window(struct selftest_fixture *fixture, const struct window *window, unsigned ring,
                       struct window_sample *sample)
{
    window_execute(&fixture->workspace.code_space, window, (struct call_request){ .ring = ring }, sample);
    const struct call_result *call_result = &sample->call_result;
    fixture->lacks_instructions |= fixture->check->required_features && call_result->status == CALL_FAULTED &&
                                   call_result->vector == VECTOR_INVALID_OPCODE &&
                                   call_result->rip - window->body.address < window->body.size;
    if (call_result->status != CALL_RETURNED)
        set_first_error(fixture, "RDPMC or the workload faulted");
    return call_result->status == CALL_RETURNED;
}

void fixture_run_workload(struct selftest_fixture *fixture, unsigned counter)
{
    struct emitter emitter = code_space_create_emitter(&fixture->workspace.code_space);
    struct window window = emit_window(fixture, &emitter, fixture_get_workload(counter)->measured, false);
    run_window(fixture, &window, 0, &(struct window_sample){});
}

/* Takes the minimum of several samples, because a disturbance only adds to a count. */
static void measure_min_counts(struct selftest_fixture *fixture, const struct window *window, unsigned ring,
                               int64_t min[READ_COLUMNS_MAX])
{
    struct window_sample sample;
    for (unsigned attempt = 0, undisturbed_count = 0;
         undisturbed_count < SAMPLE_COUNT && attempt < ATTEMPTS_MAX && run_window(fixture, window, ring, &sample);
         attempt++) {
        if (sample.call_result.disturbed && attempt + 1 < ATTEMPTS_MAX)
            continue;
        FOR_EACH_COLUMN(column, COLUMN_TSC, window->counters)
        min[column] =
            undisturbed_count ? MIN(min[column], (int64_t)sample.counts[column]) : (int64_t)sample.counts[column];
        undisturbed_count++;
    }
}

struct workload_counts fixture_count_workload(struct selftest_fixture *fixture,
                                              const struct selftest_workload *workload, unsigned ring)
{
    struct emitter emitter = code_space_create_emitter(&fixture->workspace.code_space);
    struct window measured_window = emit_window(fixture, &emitter, workload->measured, true);
    struct window baseline_window = emit_window(fixture, &emitter, workload->baseline, true);
    int64_t measured[READ_COLUMNS_MAX] = {}, baseline[READ_COLUMNS_MAX] = {};
    measure_min_counts(fixture, &measured_window, ring, measured);
    measure_min_counts(fixture, &baseline_window, ring, baseline);
    struct workload_counts counts = { .delta_ticks = measured[COLUMN_TSC] - baseline[COLUMN_TSC] };
    for (size_t i = 0; i < fixture->pass.counter_count; i++) {
        counts.total[i] = measured[FIRST_COUNTER_COLUMN + i];
        counts.delta[i] = counts.total[i] - baseline[FIRST_COUNTER_COLUMN + i];
    }
    return counts;
}

int fixture_try_user_rdpmc(struct selftest_fixture *fixture, bool allowed)
{
    struct emitter emitter = code_space_create_emitter(&fixture->workspace.code_space);
    struct window window = emit_window(fixture, &emitter, (struct machine_code){}, true);
    struct call_result call_result =
        platform_call_code(&(struct call_request){ .entry = window.entry, .ring = 3, .forbid_rdpmc = !allowed });
    return call_result.status == CALL_RETURNED ? CPU_OK : (int)call_result.vector;
}

struct check_result check_exact_count(int64_t expected, int64_t actual, const char *tolerance_reason)
{
    struct check_result result = check_in_range(expected, expected, actual);
    if (result.status == CHECK_PASSED || !tolerance_reason)
        return result;
    result = check_in_range(expected - COUNT_TOLERANCE, expected + COUNT_TOLERANCE, actual);
    result.detail = tolerance_reason;
    return result;
}

struct check_result check_retired_count(const struct selftest_fixture *fixture, int64_t expected, int64_t actual)
{
    bool counts_vm_entries = fixture->core->capabilities.has_hidden_host && fixture->core->pmu.caps.kind != PMU_INTEL;
    return check_exact_count(expected, actual,
                             counts_vm_entries ? "on AMD each VM entry adds an instruction and a branch" : nullptr);
}
