#include "bench/engine/markers.h"

#include <string.h>

#include "bench/engine/fragments.h"
#include "lib/formats/kernel_file.h"

/* Finds the next marker at or after *offset. */
static bool find_marker(const struct machine_code *code, size_t *offset, enum marker_kind *kind)
{
    for (; *offset + MARKER_SIZE <= code->size; ++*offset) {
        uint64_t value;
        __builtin_memcpy(&value, code->bytes + *offset, sizeof value);
        *kind = value == MARKER_PAUSE ? MARKER_KIND_PAUSE : MARKER_KIND_RESUME;
        if (value == MARKER_PAUSE || value == MARKER_RESUME)
            return true;
    }
    return false;
}

size_t markers_count(const struct machine_code *code)
{
    size_t count = 0;
    enum marker_kind kind;
    for (size_t offset = 0; find_marker(code, &offset, &kind); offset += MARKER_SIZE)
        count++;
    return count;
}

static void emit_accumulate(struct emitter *emitter, const struct machine_code *addition, size_t sum)
{
    emit_data(emitter, &code_load_rcx, sum);
    emit_code(emitter, addition);
    emit_data(emitter, &code_store_rcx, sum);
}

static void emit_marker_accounting(struct emitter *emitter, enum marker_kind kind)
{
    size_t kind_offset = kind * sizeof(uint64_t), other_kind_offset = !kind * sizeof(uint64_t);
    emit_data(emitter, &code_load_rax, WINDOW_DATA_OFFSET(markers.was_last) + kind_offset);
    emit_accumulate(emitter, &code_add_rax_to_rcx, WINDOW_DATA_OFFSET(markers.repeat_count));
    emit_store_value(emitter, 0, WINDOW_DATA_OFFSET(markers.was_last) + other_kind_offset);
    emit_store_value(emitter, 1, WINDOW_DATA_OFFSET(markers.was_last) + kind_offset);
    emit_accumulate(emitter, &code_add_rax_to_rcx, WINDOW_DATA_OFFSET(markers.count) + kind_offset);
}

static void emit_marker_handler(struct emitter *emitter, struct window_counters counters, enum marker_kind kind)
{
    emit_save_registers(emitter);
    if (kind == MARKER_KIND_RESUME)
        emit_marker_accounting(emitter, kind);
    emit_code(emitter, &code_lfence);
    FOR_EACH_COLUMN(column, COLUMN_TSC, counters)
    {
        size_t sums =
            WINDOW_DATA_OFFSET(markers.sums) + (column * MARKER_KIND_COUNT + kind) * sizeof(struct marker_sums);
        emit_column_read(emitter, counters, column);
        emit_accumulate(emitter, &code_add_rax_to_rcx, sums + offsetof(struct marker_sums, low));
        emit_accumulate(emitter, &code_add_rdx_to_rcx, sums + offsetof(struct marker_sums, high));
    }
    if (kind == MARKER_KIND_PAUSE)
        emit_marker_accounting(emitter, kind);
    emit_restore_registers(emitter);
    emit_code(emitter, &code_lfence);
}

void markers_emit_handlers(struct emitter *emitter, struct window_counters counters, const struct machine_code *code,
                           uint64_t address, size_t copies)
{
    enum marker_kind kind;
    for (size_t offset = 0; find_marker(code, &offset, &kind); offset += MARKER_SIZE) {
        for (size_t copy = 0; copy < copies; copy++) {
            uint64_t marker = address + copy * code->size + offset;
            struct emitter site = *emitter;
            site.size = marker - emitter->address;
            emit_relative(&site, &code_jump, emitter_get_address(emitter));
            emit_marker_handler(emitter, counters, kind);
            emit_relative(emitter, &code_jump, marker + MARKER_SIZE);
        }
    }
}

static size_t get_callee_slot_offset(const struct kernel *kernel, enum marker_kind kind)
{
    return kernel->program_code_size - PROGRAM_CODE_RESERVED + kind * sizeof(uint64_t);
}

/* A writable page, for the saved RSP and a return address, and then the code. */
size_t markers_get_trampolines_size(const struct machine_code *code)
{
    enum { TRAMPOLINE_SIZE = 32 };
    size_t count = markers_count(code);
    return count ? PROGRAM_PAGE_SIZE + align_up(count * TRAMPOLINE_SIZE, PROGRAM_PAGE_SIZE) : 0;
}

void markers_patch_program(const struct kernel *kernel)
{
    const struct memory_region *program = kernel->program;
    struct machine_code code = kernel_get_code(kernel);
    size_t size = markers_get_trampolines_size(&code);
    if (!size)
        return;
    struct emitter trampolines = { .bytes = program->bytes,
                                   .address = program->address,
                                   .data_address = program->address + program->size - size,
                                   .size = program->size - size + PROGRAM_PAGE_SIZE };
    platform_protect_region(program, trampolines.size, size - PROGRAM_PAGE_SIZE, ACCESS_EXECUTE);
    enum marker_kind kind;
    for (size_t offset = 0; find_marker(&code, &offset, &kind); offset += MARKER_SIZE) {
        struct emitter site = { .bytes = program->bytes, .address = program->address, .size = offset };
        emit_relative(&site, &code_jump, emitter_get_address(&trampolines));
        emit_copies(&site, &code_nop, offset + MARKER_SIZE - site.size);
        emit_data(&trampolines, &code_store_rsp, 0);
        emit_data(&trampolines, &code_point_rsp, 2 * sizeof(uint64_t));
        emit_relative(&trampolines, &code_call_through, program->address + get_callee_slot_offset(kernel, kind));
        emit_data(&trampolines, &code_load_rsp, 0);
        emit_relative(&trampolines, &code_jump, program->address + offset + MARKER_SIZE);
    }
}

void markers_emit_callees(struct emitter *emitter, struct window_counters counters, const struct kernel *kernel,
                          uint64_t callees[MARKER_KIND_COUNT])
{
    for (enum marker_kind kind = 0; kind < MARKER_KIND_COUNT; kind++) {
        callees[kind] = emitter_get_address(emitter);
        memcpy(kernel->program->bytes + get_callee_slot_offset(kernel, kind), &callees[kind], sizeof callees[kind]);
        emit_marker_handler(emitter, counters, kind);
        emit_code(emitter, &code_ret);
    }
    /* Reproduces what a pair of trampolines adds besides the call, the return and an LEA, which the NOP replaces. */
    uint64_t pause = callees[MARKER_KIND_PAUSE];
    callees[MARKER_KIND_PAUSE] = emitter_get_address(emitter);
    emit_relative(emitter, &code_jump, emitter_get_address(emitter) + code_jump.size);
    emit_data(emitter, &code_store_rsp, WINDOW_DATA_OFFSET(kernel_stack));
    emit_data(emitter, &code_load_rsp, WINDOW_DATA_OFFSET(kernel_stack));
    emit_relative(emitter, &code_jump, pause);
}
