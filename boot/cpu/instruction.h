/* Decodes the instruction of measured code at which a trap occurred. */
#pragma once

#include "boot/cpu/trap.h"
#include "lib/formats/system_opcode.h"

struct system_instruction {
    enum system_opcode opcode;
    size_t length;
    unsigned cr_number; /* For SYSTEM_MOV_CR. */
    uint64_t operand;   /* The value that is written; for LGDT and LIDT, its address. */
};

struct system_instruction decode_system_instruction(const struct trap_frame *frame);

/* Whether the instruction before the interrupted one is HLT or MWAIT. */
bool is_after_halt(const struct trap_frame *frame);
