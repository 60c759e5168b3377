#include "bench/engine/emitter.h"

#include <stdlib.h>
#include <string.h>

/* Advances by `size` bytes. Returns where to write them, or nullptr in a dry run and after an allocation failure. */
static uint8_t *reserve_bytes(struct emitter *emitter, size_t size)
{
    emitter->size += size;
    if (emitter->is_growable && emitter->size > emitter->capacity && !emitter->out_of_memory) {
        emitter->capacity = 2 * emitter->size;
        uint8_t *grown = realloc(emitter->bytes, emitter->capacity);
        emitter->out_of_memory = !grown;
        emitter->bytes = grown ? grown : emitter->bytes;
    }
    return emitter->bytes && size && !emitter->out_of_memory ? emitter->bytes + emitter->size - size : nullptr;
}

void emit_copies(struct emitter *emitter, const struct machine_code *code, size_t copies)
{
    size_t total = code->size * copies;
    uint8_t *first = reserve_bytes(emitter, total);
    if (!first)
        return;
    memcpy(first, code->bytes, code->size);
    for (size_t done = code->size; done < total; done *= 2)
        memcpy(first + done, first, MIN(done, total - done));
}

void emit_code(struct emitter *emitter, const struct machine_code *code)
{
    emit_copies(emitter, code, 1);
}

void emit_value(struct emitter *emitter, const struct machine_code *code, uint32_t value)
{
    emit_code(emitter, code);
    if (emitter->bytes && !emitter->out_of_memory)
        __builtin_memcpy(emitter->bytes + emitter->size - sizeof value, &value, sizeof value);
}

void emit_wide_value(struct emitter *emitter, const struct machine_code *code, uint64_t value)
{
    emit_code(emitter, code);
    if (emitter->bytes && !emitter->out_of_memory)
        __builtin_memcpy(emitter->bytes + emitter->size - sizeof value, &value, sizeof value);
}

void emit_relative(struct emitter *emitter, const struct machine_code *code, uint64_t target)
{
    emit_value(emitter, code, (uint32_t)(target - emitter_get_address(emitter) - code->size));
}

void emit_data(struct emitter *emitter, const struct machine_code *code, size_t offset)
{
    emit_relative(emitter, code, emitter->data_address + offset);
}
