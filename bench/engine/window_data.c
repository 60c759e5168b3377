#include "bench/engine/window_data.h"

#include "bench/engine/fragments.h"
#include "bench/engine/workspace.h"

static_assert(sizeof(struct window_data) <= SMALL_PAGE, "the readings must fit their page");

void emit_column_read(struct emitter *emitter, struct window_counters counters, size_t column)
{
    if (column != COLUMN_TSC)
        emit_value(emitter, &code_set_ecx, counters.active->counters[column - FIRST_COUNTER_COLUMN].rdpmc_index);
    emit_code(emitter, column == COLUMN_TSC ? &code_rdtsc : &code_rdpmc);
}

void emit_save_registers(struct emitter *emitter)
{
    emit_data(emitter, &code_store_rax, WINDOW_DATA_OFFSET(rax));
    emit_data(emitter, &code_store_rcx, WINDOW_DATA_OFFSET(rcx));
    emit_data(emitter, &code_store_rdx, WINDOW_DATA_OFFSET(rdx));
}

void emit_restore_registers(struct emitter *emitter)
{
    emit_data(emitter, &code_load_rax, WINDOW_DATA_OFFSET(rax));
    emit_data(emitter, &code_load_rcx, WINDOW_DATA_OFFSET(rcx));
    emit_data(emitter, &code_load_rdx, WINDOW_DATA_OFFSET(rdx));
}

void emit_store_value(struct emitter *emitter, uint32_t value, size_t offset)
{
    emit_value(emitter, &code_set_eax, value);
    emit_data(emitter, &code_store_rax, offset);
}
