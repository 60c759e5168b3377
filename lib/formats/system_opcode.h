/* The two-byte opcodes that write MSRs and system registers. Intel SDM volume 2, tables. */
#pragma once

#include "lib/math/base.h"

#define MODRM_MOD BITS(7, 6)
#define MODRM_REG BITS(5, 3)
#define MODRM_RM  BITS(2, 0)

enum { OPCODE_ESCAPE = 0x0f, MOD_REGISTER = 3 };

enum system_opcode { SYSTEM_NONE, SYSTEM_WRMSR, SYSTEM_MOV_CR, SYSTEM_MOV_DR, SYSTEM_XSETBV, SYSTEM_LGDT, SYSTEM_LIDT };

/* `opcode` and `modrm` are the two bytes after OPCODE_ESCAPE. */
static inline enum system_opcode classify_system_opcode(uint8_t opcode, uint8_t modrm)
{
    enum { GROUP_7 = 0x01, MOV_TO_CR = 0x22, MOV_TO_DR = 0x23, WRMSR = 0x30 };
    enum { LGDT_REG = 2, LIDT_REG = 3, WRMSRNS_MODRM = 0xc6, XSETBV_MODRM = 0xd1 };
    if (opcode != GROUP_7)
        return opcode == WRMSR       ? SYSTEM_WRMSR
               : opcode == MOV_TO_CR ? SYSTEM_MOV_CR
               : opcode == MOV_TO_DR ? SYSTEM_MOV_DR
                                     : SYSTEM_NONE;
    if (get_bit_field(MODRM_MOD, modrm) == MOD_REGISTER)
        return modrm == WRMSRNS_MODRM ? SYSTEM_WRMSR : modrm == XSETBV_MODRM ? SYSTEM_XSETBV : SYSTEM_NONE;
    uint64_t reg = get_bit_field(MODRM_REG, modrm);
    return reg == LGDT_REG ? SYSTEM_LGDT : reg == LIDT_REG ? SYSTEM_LIDT : SYSTEM_NONE;
}
