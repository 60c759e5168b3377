/* Classifies an instruction, once, when QEMU translates it. */
#pragma once

#include "tools/sim/signals.h"

enum sim_flow {
    FLOW_NEXT,
    FLOW_CONDITIONAL,
    FLOW_JUMP,
    FLOW_INDIRECT_JUMP,
    FLOW_CALL,
    FLOW_INDIRECT_CALL,
    FLOW_RETURN,
    FLOW_FAR,
};

/* What the plugin must do before the instruction runs. */
enum sim_action {
    ACTION_NONE,
    ACTION_CPUID,
    ACTION_RDMSR,
    ACTION_WRMSR,
    ACTION_RDTSC,
    ACTION_RDTSCP,
    ACTION_RDPMC,
    ACTION_XGETBV,
    ACTION_XSETBV,
    ACTION_EVEX,
    ACTION_RSM,
    ACTION_WRITE_CR3,
    ACTION_WRITE_CR8,
    ACTION_VMRUN,
    ACTION_HALT,
    ACTION_FLUSH_LINE,
    ACTION_FLUSH_CACHES,
};

enum { SIM_NO_REGISTER = 0xFF, SIM_RIP = 16, SIM_TERMS_MAX = 7 };

/* `count` occurrences of `signal`. */
struct sim_term {
    uint8_t signal, count;
};

struct sim_instruction {
    uint16_t offset; /* in its block */
    uint8_t length, flow, action;
    uint8_t stall; /* cycles before the one in which it retires */
    bool accesses_memory, is_rep_string;
    bool uses_cache;        /* false for the implicit stack operand of push, pop, call and ret, which always hits */
    bool reads_destination; /* copies of it form a dependency chain */
    uint16_t written_registers;
    uint8_t term_count;
    struct sim_term terms[SIM_TERMS_MAX]; /* its statically known signals, in its last cycle */
    struct {
        uint8_t base, index, scale;
        int32_t displacement;
    } line; /* ACTION_FLUSH_LINE's operand */
};

/* Decodes only the actions that are needed while no counter runs. Much faster than sim_decode_instruction(). */
enum sim_action sim_decode_intercept(const uint8_t *bytes, size_t length);

/* `bits` is the code segment's size: 16, 32 or 64. False if the bytes end before the instruction does. */
bool sim_decode_instruction(struct sim_instruction *instruction, const uint8_t *bytes, size_t length, unsigned bits);
