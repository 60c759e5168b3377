#include "bench/engine/window.h"

#include "bench/engine/fragments.h"
#include "bench/engine/markers.h"

enum {
    HARNESS_SIZE_MAX = 1280 + 64 * READ_COLUMNS_MAX + 32 * FLUSHED_REGIONS_MAX,
    WARM_UP_ITERATIONS_MAX = 8,
    SCRAMBLE_COPIES = 1024, /* 32,768 branches: more than any predictor holds. */
};

size_t window_get_size_max(const struct window_plan *plan, size_t copies)
{
    return HARNESS_SIZE_MAX + plan->setup.size + plan->late_setup.size + plan->teardown.size +
           (copies + 1) * (plan->body.size + plan->marker_count * MARKER_HANDLER_SIZE_MAX) +
           (plan->cold & COLD_PREDICTOR ? SCRAMBLE_COPIES * code_scramble_branches.size : 0);
}

static struct code_span emit_code_span(struct emitter *emitter, const struct machine_code *code, size_t copies)
{
    struct code_span span = { emitter_get_address(emitter), code->size, copies };
    emit_copies(emitter, code, copies);
    return span;
}

/* Emits the part that runs once per call, before any warm-up run. */
static void emit_entry(struct emitter *emitter, const struct window_plan *plan)
{
    emit_data(emitter, &code_store_rsp, WINDOW_DATA_OFFSET(harness_stack));
    if (plan->loop)
        emit_store_value(emitter, plan->warm_up_runs ? MIN(plan->loop, WARM_UP_ITERATIONS_MAX) : plan->loop,
                         WINDOW_DATA_OFFSET(iterations));
    if (!plan->warm_up_runs)
        return;
    emit_store_value(emitter, plan->warm_up_runs, WINDOW_DATA_OFFSET(warm_up_runs_remaining));
    emit_data(emitter, &code_store_fcw, WINDOW_DATA_OFFSET(vector_state.fcw));
    emit_data(emitter, &code_store_mxcsr, WINDOW_DATA_OFFSET(vector_state.mxcsr));
}

/* Returns after the last run. Before any other, restores the state that the call started with. */
static void emit_exit(struct emitter *emitter, const struct window_plan *plan, uint64_t start)
{
    emit_data(emitter, &code_load_rsp, WINDOW_DATA_OFFSET(harness_stack));
    if (!plan->warm_up_runs) {
        emit_code(emitter, &code_ret);
        return;
    }
    emit_data(emitter, &code_decrement_memory, WINDOW_DATA_OFFSET(warm_up_runs_remaining));
    emit_code(emitter, &code_return_if_negative);
    emit_code(emitter, &code_clear_flags);
    if (plan->vector_reset)
        emit_data(emitter, plan->vector_reset, WINDOW_DATA_OFFSET(vector_state));
    if (plan->clears_markers) {
        emit_data(emitter, &code_point_rdi, WINDOW_DATA_OFFSET(markers));
        emit_value(emitter, &code_set_ecx, sizeof(struct marker_readings));
        emit_code(emitter, &code_clear_bytes);
        emit_store_value(emitter, 1, WINDOW_DATA_OFFSET(markers.was_last[MARKER_KIND_RESUME]));
    }
    if (plan->loop)
        emit_store_value(emitter, plan->loop, WINDOW_DATA_OFFSET(iterations));
    emit_relative(emitter, &code_jump, start);
}

static void emit_register_init(struct emitter *emitter, const struct window_plan *plan)
{
    static const struct machine_code *const setters[SCRATCH_AREA_COUNT] = { &code_set_r14, &code_set_rdi, &code_set_rsi,
                                                                            &code_set_rbp, &code_set_rsp };
    emit_code(emitter, &code_clear_registers);
    for (size_t i = 0; i < SCRATCH_AREA_COUNT; i++)
        emit_wide_value(emitter, setters[i], plan->pointers[i]);
    if (plan->r15)
        emit_value(emitter, &code_set_r15d, plan->r15);
}

static void emit_predictor_scramble(struct emitter *emitter)
{
    emit_data(emitter, &code_store_rsp, WINDOW_DATA_OFFSET(kernel_stack));
    emit_data(emitter, &code_point_rsp, WINDOW_DATA_OFFSET(flags_stack) + sizeof(uint64_t));
    emit_code(emitter, &code_scramble_begin);
    uint64_t loop_top = emit_code_span(emitter, &code_scramble_branches, SCRAMBLE_COPIES).address;
    emit_relative(emitter, &code_repeat_by_ecx, loop_top);
    emit_code(emitter, &code_scramble_end);
    emit_data(emitter, &code_load_rsp, WINDOW_DATA_OFFSET(kernel_stack));
}

static void emit_cache_flush(struct emitter *emitter, uint64_t address, size_t size)
{
    emit_wide_value(emitter, &code_set_rax, address);
    emit_value(emitter, &code_set_ecx, (uint32_t)((address % CACHE_LINE + MAX(size, 1) - 1) / CACHE_LINE + 1));
    emit_code(emitter, &code_flush_lines);
}

static void emit_full_reads(struct emitter *emitter, struct window_counters counters, size_t first, size_t end,
                            size_t field_offset)
{
    FOR_EACH_COLUMN(column, first, counters)
    {
        if (column >= end)
            break;
        size_t offset = COLUMN_DATA_OFFSET(column, before) + field_offset;
        emit_column_read(emitter, counters, column);
        emit_data(emitter, &code_store_eax, offset);
        emit_data(emitter, &code_store_edx, offset + sizeof(uint32_t));
    }
}

/* In the same order at both edges, so that each counter sees as much of the harness as any other. */
static void emit_low_reads(struct emitter *emitter, struct window_counters counters, size_t field_offset)
{
    FOR_EACH_COLUMN(column, FIRST_COUNTER_COLUMN, counters)
    {
        emit_column_read(emitter, counters, column);
        emit_data(emitter, &code_store_eax, COLUMN_DATA_OFFSET(column, before) + field_offset);
    }
}

static void emit_global_ctrl_write(struct emitter *emitter, const struct global_ctrl *global_ctrl, uint64_t value)
{
    emit_value(emitter, &code_set_ecx, global_ctrl->msr);
    emit_value(emitter, &code_set_eax, (uint32_t)value);
    emit_value(emitter, &code_set_edx, (uint32_t)(value >> 32));
    emit_code(emitter, &code_wrmsr);
}

#define COLUMN_FIELD_OFFSET(member) offsetof(struct column_readings, member)

static const struct global_ctrl *get_global_ctrl(const struct window_plan *plan)
{
    return plan->kind == WINDOW_GATE ? &plan->counters.active->global_ctrl : nullptr;
}

static void emit_window_start(struct emitter *emitter, const struct window_plan *plan, uint64_t body_address)
{
    bool preserves_registers = plan->setup.size || plan->cold;
    if (preserves_registers)
        emit_save_registers(emitter);
    if (plan->cold & COLD_PREDICTOR)
        emit_predictor_scramble(emitter);
    if (plan->cold & COLD_CACHE) {
        for (size_t i = 0; i < FLUSHED_REGIONS_MAX && plan->flushed_regions[i]; i++)
            emit_cache_flush(emitter, plan->flushed_regions[i]->address, plan->flushed_regions[i]->size);
        emit_cache_flush(emitter, body_address, plan->body.size * plan->copies);
    }
    if (plan->loop && plan->loop_kind != LOOP_IN_R15) {
        emit_data(emitter, &code_load_rax, WINDOW_DATA_OFFSET(iterations));
        emit_data(emitter, &code_store_rax, WINDOW_DATA_OFFSET(iterations_remaining));
    } else if (plan->loop) {
        emit_data(emitter, &code_load_r15, WINDOW_DATA_OFFSET(iterations));
    }

    const struct global_ctrl *global_ctrl = get_global_ctrl(plan);
    if (global_ctrl)
        emit_global_ctrl_write(emitter, global_ctrl, global_ctrl->disable_value);
    emit_full_reads(emitter, plan->counters, FIRST_COUNTER_COLUMN, READ_COLUMNS_MAX, COLUMN_FIELD_OFFSET(before));
    emit_code(emitter, &code_lfence);
    emit_full_reads(emitter, plan->counters, COLUMN_TSC, FIRST_COUNTER_COLUMN, COLUMN_FIELD_OFFSET(before));
    if (global_ctrl)
        emit_global_ctrl_write(emitter, global_ctrl, global_ctrl->enable_value);
    else
        emit_low_reads(emitter, plan->counters, COLUMN_FIELD_OFFSET(inner_before));
    if (preserves_registers)
        emit_restore_registers(emitter);
    if (!global_ctrl)
        emit_code(emitter, &code_lfence);
    for (unsigned i = 0; plan->layout_variant && i < 2 + plan->layout_variant % 2; i++)
        emit_data(emitter, &code_load_rax, WINDOW_DATA_OFFSET(rax));
}

static void emit_window_stop(struct emitter *emitter, const struct window_plan *plan)
{
    const struct global_ctrl *global_ctrl = get_global_ctrl(plan);
    if (global_ctrl) {
        emit_global_ctrl_write(emitter, global_ctrl, global_ctrl->disable_value);
    } else {
        emit_code(emitter, &code_lfence);
        emit_low_reads(emitter, plan->counters, COLUMN_FIELD_OFFSET(inner_after));
    }
    emit_full_reads(emitter, plan->counters, COLUMN_TSC, FIRST_COUNTER_COLUMN, COLUMN_FIELD_OFFSET(after));
    emit_code(emitter, &code_lfence);
    emit_full_reads(emitter, plan->counters, FIRST_COUNTER_COLUMN, READ_COLUMNS_MAX, COLUMN_FIELD_OFFSET(after));
    if (global_ctrl)
        emit_global_ctrl_write(emitter, global_ctrl, global_ctrl->enable_value);
    emit_data(emitter, &code_store_r15, WINDOW_DATA_OFFSET(r15));
}

static void emit_loop_end(struct emitter *emitter, const struct window_plan *plan, uint64_t loop_top)
{
    if (plan->loop_kind == LOOP_IN_R15) {
        emit_relative(emitter, &code_repeat_by_r15, loop_top);
        return;
    }
    if (plan->loop_kind == LOOP_IN_MEMORY_AND_R15)
        emit_code(emitter, &code_decrement_r15);
    emit_data(emitter, &code_store_rcx, WINDOW_DATA_OFFSET(rcx));
    emit_data(emitter, &code_load_rcx, WINDOW_DATA_OFFSET(iterations_remaining));
    emit_code(emitter, &code_decrement_rcx);
    emit_data(emitter, &code_store_rcx, WINDOW_DATA_OFFSET(iterations_remaining));
    emit_relative(emitter, &code_repeat_unless_rcx_is_zero, loop_top);
    emit_data(emitter, &code_load_rcx, WINDOW_DATA_OFFSET(rcx));
}

/* Returns the address of the copy. */
static uint64_t emit_traced_copy(struct emitter *emitter, const struct window_plan *plan)
{
    emit_data(emitter, &code_store_rsp, WINDOW_DATA_OFFSET(kernel_stack));
    emit_data(emitter, &code_point_rsp, WINDOW_DATA_OFFSET(flags_stack) + sizeof(uint64_t));
    emit_code(emitter, &code_set_trap_flag);
    emit_data(emitter, &code_load_rsp, WINDOW_DATA_OFFSET(kernel_stack));
    uint64_t address = emit_code_span(emitter, &plan->body, 1).address;
    emit_data(emitter, &code_store_rsp, WINDOW_DATA_OFFSET(kernel_stack));
    emit_data(emitter, &code_point_rsp, WINDOW_DATA_OFFSET(flags_stack) + sizeof(uint64_t));
    emit_code(emitter, &code_clear_flags);
    emit_data(emitter, &code_load_rsp, WINDOW_DATA_OFFSET(kernel_stack));
    return address;
}

struct jump_targets {
    uint64_t run_start, loop_top;
};

/* Emits everything that precedes the first copy. */
static struct jump_targets emit_prologue(struct emitter *emitter, const struct window_plan *plan, struct window *window)
{
    window->entry = emitter_get_address(emitter);
    emit_entry(emitter, plan);
    struct jump_targets targets = { .run_start = emitter_get_address(emitter) };
    emit_register_init(emitter, plan);
    window->setup = emit_code_span(emitter, &plan->setup, 1);
    emit_window_start(emitter, plan, window->body.address);
    window->late_setup = emit_code_span(emitter, &plan->late_setup, 1);
    bool counts_in_memory = plan->loop && plan->loop_kind != LOOP_IN_R15;
    if (counts_in_memory)
        emit_data(emitter, &code_store_rcx, WINDOW_DATA_OFFSET(rcx));
    if (plan->enters_by_jump)
        emit_value(emitter, &code_jump, 0);
    targets.loop_top = emitter_get_address(emitter);
    if (counts_in_memory)
        emit_data(emitter, &code_load_rcx, WINDOW_DATA_OFFSET(rcx));
    return targets;
}

struct window window_emit(struct emitter *emitter, const struct window_plan *plan)
{
    struct window window = { .kind = plan->kind, .counters = plan->counters };

    /* The padding goes before the entry, so that none of it is executed. */
    struct emitter dry_run = { .address = emitter->address, .size = emitter->size };
    emit_prologue(&dry_run, plan, &window);
    size_t padding = (plan->align - emitter_get_address(&dry_run)) % CACHE_LINE;
    window.body.address = emitter_get_address(&dry_run) + padding;
    emitter->size += padding;

    struct jump_targets targets = emit_prologue(emitter, plan, &window);
    window.body = emit_code_span(emitter, &plan->body, plan->copies);
    if (plan->loop)
        emit_loop_end(emitter, plan, targets.loop_top);
    uint64_t traced_copy = plan->traces_extra_copy ? emit_traced_copy(emitter, plan) : 0;
    window.teardown = emit_code_span(emitter, &plan->teardown, 1);
    emit_window_stop(emitter, plan);
    emit_exit(emitter, plan, targets.run_start);
    if (plan->marker_count) {
        markers_emit_handlers(emitter, plan->counters, &plan->body, window.body.address, plan->copies);
        markers_emit_handlers(emitter, plan->counters, &plan->body, traced_copy, plan->traces_extra_copy);
    }
    window.end = emitter_get_address(emitter);
    return window;
}

void window_emit_pair(struct emitter *emitter, struct window_plan plan, size_t copies, struct window pair[2])
{
    for (size_t i = 0; i < 2; i++) {
        plan.copies = (i + 1) * copies;
        pair[i] = window_emit(emitter, &plan);
    }
}
