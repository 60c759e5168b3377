/* Writes machine code into a buffer. Only a growable emitter allocates, so any other works on an acquired core. */
#pragma once

#include "bench/engine/kernel.h"

struct emitter {
    uint8_t *bytes;        /* nullptr for a dry run, which only computes the size. */
    uint64_t address;      /* The run-time address of bytes[0]. */
    uint64_t data_address; /* The base of emit_data's offsets. */
    size_t size;
    bool is_growable; /* `bytes` starts as nullptr and grows on the heap. The caller frees it. */
    bool out_of_memory;
    size_t capacity;
};

static inline uint64_t emitter_get_address(const struct emitter *emitter)
{
    return emitter->address + emitter->size;
}

static inline struct machine_code emitter_get_code(const struct emitter *emitter)
{
    return (struct machine_code){ emitter->bytes, emitter->size };
}

void emit_code(struct emitter *emitter, const struct machine_code *code);
void emit_copies(struct emitter *emitter, const struct machine_code *code, size_t copies);

/* These fill in the operand that ends the code. */
void emit_value(struct emitter *emitter, const struct machine_code *code, uint32_t value);
void emit_wide_value(struct emitter *emitter, const struct machine_code *code, uint64_t value);
void emit_relative(struct emitter *emitter, const struct machine_code *code, uint64_t target);
void emit_data(struct emitter *emitter, const struct machine_code *code, size_t offset);
