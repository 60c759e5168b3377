#include "boot/cpu/instruction.h"

#include <string.h>

#include "boot/cpu/region.h"
#include "lib/formats/instruction_length.h"

#define REX_B BIT(0)
#define REX_X BIT(1)
#define REX_R BIT(2)

#define SIB_SCALE BITS(7, 6)
#define SIB_INDEX BITS(5, 3)
#define SIB_BASE  BITS(2, 0)

enum { INSTRUCTION_SIZE_MAX = 15, REX_PREFIX = 0x40, OPCODE_GROUP_7 = 0x01 };

static uint64_t get_frame_register(const struct trap_frame *frame, uint64_t field, bool extended)
{
    uint64_t number = field + (extended ? 8 : 0);
    return number == REGISTER_RSP ? frame->rsp : frame->registers[number];
}

/* `bytes` starts at the ModRM byte. */
static uint64_t compute_address(const struct trap_frame *frame, const uint8_t *bytes, uint8_t rex, uint64_t next_rip)
{
    uint64_t mod = get_bit_field(MODRM_MOD, *bytes), base = get_bit_field(MODRM_RM, *bytes), address = 0;
    bool has_sib = base == REGISTER_RSP;
    if (has_sib) {
        uint64_t index = get_bit_field(SIB_INDEX, *++bytes);
        if (index != REGISTER_RSP || (rex & REX_X))
            address = get_frame_register(frame, index, rex & REX_X) << get_bit_field(SIB_SCALE, *bytes);
        base = get_bit_field(SIB_BASE, *bytes);
    }
    bool has_base = mod || base != REGISTER_RBP;
    int32_t displacement = 0;
    if (mod == 1)
        displacement = bytes[1] - (bytes[1] & 0x80) * 2;
    else if (mod || !has_base)
        memcpy(&displacement, bytes + 1, sizeof displacement);
    address += has_base ? get_frame_register(frame, base, rex & REX_B) : has_sib ? 0 : next_rip;
    return address + (uint64_t)displacement;
}

struct system_instruction decode_system_instruction(const struct trap_frame *frame)
{
    uint8_t bytes[2 * INSTRUCTION_SIZE_MAX] = {};
    size_t size = 0;
    for (; size < INSTRUCTION_SIZE_MAX && region_is_readable(frame->rip + size, 1); size++)
        bytes[size] = *(const uint8_t *)(frame->rip + size);

    struct system_instruction instruction = { .length = get_instruction_length(bytes, size) };
    size_t prefix_count = count_instruction_prefixes(bytes, instruction.length);
    const uint8_t *opcode = bytes + prefix_count;
    if (!instruction.length || *opcode != OPCODE_ESCAPE)
        return instruction;

    uint8_t modrm = opcode[2], rex = prefix_count && (opcode[-1] & 0xf0) == REX_PREFIX ? opcode[-1] : 0;
    /* With a REP prefix, the WRMSRNS opcode encodes RDMSRLIST or WRMSRLIST, whose operands differ. */
    bool is_msr_list =
        opcode[1] == OPCODE_GROUP_7 && (memchr(bytes, 0xf2, prefix_count) || memchr(bytes, 0xf3, prefix_count));
    instruction.opcode = is_msr_list && get_bit_field(MODRM_MOD, modrm) == MOD_REGISTER
                             ? SYSTEM_NONE
                             : classify_system_opcode(opcode[1], modrm);
    if (instruction.opcode == SYSTEM_WRMSR) {
        instruction.operand = frame->registers[REGISTER_RDX] << 32 | (uint32_t)frame->registers[REGISTER_RAX];
    } else if (instruction.opcode == SYSTEM_MOV_CR) {
        instruction.cr_number = (unsigned)get_bit_field(MODRM_REG, modrm) + (rex & REX_R ? 8 : 0);
        instruction.operand = get_frame_register(frame, get_bit_field(MODRM_RM, modrm), rex & REX_B);
    } else {
        instruction.operand = compute_address(frame, opcode + 2, rex, frame->rip + instruction.length);
    }
    return instruction;
}

/* The last byte of another instruction may equal the HLT opcode. Decoding from any earlier address resynchronizes with
 * the instruction boundaries within a few instructions. */
bool is_after_halt(const struct trap_frame *frame)
{
    enum { LOOKBACK_SIZE = 64, OPCODE_HLT = 0xf4 };
    static const uint8_t mwait[] = { OPCODE_ESCAPE, OPCODE_GROUP_7, 0xc9 };
    size_t size = 0;
    while (size < LOOKBACK_SIZE && region_is_readable(frame->rip - size - 1, 1))
        size++;
    const uint8_t *end = (const uint8_t *)frame->rip, *last = end;
    for (const uint8_t *cursor = end - size; cursor < end;) {
        size_t length = get_instruction_length(cursor, (size_t)(end - cursor));
        last = cursor;
        cursor += MAX(length, 1);
    }
    return (end - last == 1 && *last == OPCODE_HLT) ||
           (end - last == sizeof mwait && !memcmp(last, mwait, sizeof mwait));
}
