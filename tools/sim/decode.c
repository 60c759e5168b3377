#include "tools/sim/decode.h"

#include <Zydis/Zydis.h>
#include <string.h>

enum { MULTIPLY_STALL = 2, LONG_STALL = 19, STACK_POINTER = 4 };

/* Indexed by xx in the opcodes 0F xx and 0F 01 xx. */
static const uint8_t two_byte_actions[256] = {
    [0x30] = ACTION_WRMSR, [0x31] = ACTION_RDTSC, [0x32] = ACTION_RDMSR,
    [0x33] = ACTION_RDPMC, [0xA2] = ACTION_CPUID, [0xAA] = ACTION_RSM,
};
static const uint8_t group_7_actions[256] = {
    [0xD0] = ACTION_XGETBV, [0xD1] = ACTION_XSETBV, [0xD8] = ACTION_VMRUN, [0xF9] = ACTION_RDTSCP
};

enum sim_action sim_decode_intercept(const uint8_t *bytes, size_t length)
{
    static const uint8_t prefixes[] = { 0x26, 0x2E, 0x36, 0x3E, 0x64, 0x65, 0x66, 0x67, 0xF2, 0xF3 };
    bool rex_r = false;
    for (; length > 2 && (*bytes >> 4 == 4 || memchr(prefixes, *bytes, sizeof prefixes)); bytes++, length--)
        rex_r = (*bytes & 0xF4) == 0x44;
    if (length && bytes[0] == 0x62)
        return ACTION_EVEX;
    if (length < 2 || bytes[0] != 0x0F)
        return ACTION_NONE;
    if (bytes[1] == 0x22) /* MOV to a control register */
        return rex_r ? ACTION_WRITE_CR8 : length == 3 && SLICE(bytes[2], 5, 3) == 3 ? ACTION_WRITE_CR3 : ACTION_NONE;
    return bytes[1] == 0x01 && length == 3 ? group_7_actions[bytes[2]] : two_byte_actions[bytes[1]];
}

static void add_term(struct sim_instruction *instruction, unsigned signal, unsigned count)
{
    instruction->terms[instruction->term_count++] = (struct sim_term){ (uint8_t)signal, (uint8_t)count };
}

static void add_access_terms(struct sim_instruction *instruction, unsigned signal, unsigned rep_signal)
{
    add_term(instruction, signal, 1);
    if (instruction->is_rep_string)
        add_term(instruction, rep_signal, 1);
}

static enum sim_flow classify_flow(const ZydisDecodedInstruction *decoded)
{
    if (decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
        return FLOW_FAR;
    bool direct = decoded->raw.imm[0].is_relative;
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return FLOW_CONDITIONAL;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
    case ZYDIS_CATEGORY_CALL:
        return direct ? FLOW_CALL : FLOW_INDIRECT_CALL;
    case ZYDIS_CATEGORY_RET:
        return decoded->mnemonic == ZYDIS_MNEMONIC_RET ? FLOW_RETURN : FLOW_FAR;
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_SYSRET:
        return FLOW_FAR;
    default:
        return decoded->mnemonic == ZYDIS_MNEMONIC_VMRUN ? FLOW_FAR : FLOW_NEXT;
    }
}

static void classify_mnemonic(struct sim_instruction *instruction, ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_MUL:
    case ZYDIS_MNEMONIC_IMUL:
    case ZYDIS_MNEMONIC_MULX:
    case ZYDIS_MNEMONIC_CRC32:
    case ZYDIS_MNEMONIC_ADDSD:
    case ZYDIS_MNEMONIC_MULSD:
        instruction->stall = MULTIPLY_STALL;
        return;
    case ZYDIS_MNEMONIC_CLFLUSH:
    case ZYDIS_MNEMONIC_CLFLUSHOPT:
        instruction->action = ACTION_FLUSH_LINE;
        return;
    case ZYDIS_MNEMONIC_WBINVD:
    case ZYDIS_MNEMONIC_INVD:
        instruction->action = ACTION_FLUSH_CACHES;
        return;
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_MWAIT:
        instruction->action = ACTION_HALT;
        return;
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
    case ZYDIS_MNEMONIC_LFENCE:
    case ZYDIS_MNEMONIC_MFENCE:
    case ZYDIS_MNEMONIC_PAUSE:
    case ZYDIS_MNEMONIC_CPUID:
        instruction->stall = LONG_STALL;
        return;
    default:
        return;
    }
}

static uint8_t get_register_number(ZydisRegister name)
{
    if (name == ZYDIS_REGISTER_RIP)
        return SIM_RIP;
    name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15 ? (uint8_t)(name - ZYDIS_REGISTER_RAX)
                                                                    : SIM_NO_REGISTER;
}

static void classify_operands(struct sim_instruction *instruction, const ZydisDecodedInstruction *decoded,
                              const ZydisDecodedOperand *operands)
{
    ZydisOperandActions memory_actions = 0;
    bool only_stack = true;
    for (const ZydisDecodedOperand *operand = operands; operand < operands + decoded->operand_count; operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN) {
            memory_actions |= operand->actions;
            only_stack &= operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
                          get_register_number(operand->mem.base) == STACK_POINTER;
        }
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
            get_register_number(operand->reg.value) < SIM_RIP)
            instruction->written_registers |= (uint16_t)FLAG(get_register_number(operand->reg.value) % SIM_RIP);
    }
    instruction->reads_destination =
        decoded->operand_count_visible && operands->actions == ZYDIS_OPERAND_ACTION_READWRITE;
    if (instruction->action == ACTION_FLUSH_LINE) {
        instruction->line.base = get_register_number(operands->mem.base);
        instruction->line.index = get_register_number(operands->mem.index);
        instruction->line.scale = operands->mem.scale;
        instruction->line.displacement = (int32_t)operands->mem.disp.value;
        return;
    }
    if (decoded->mnemonic == ZYDIS_MNEMONIC_NOP || decoded->mnemonic == ZYDIS_MNEMONIC_CLWB ||
        decoded->mnemonic == ZYDIS_MNEMONIC_INVLPG)
        return;
    instruction->accesses_memory = memory_actions && decoded->meta.category != ZYDIS_CATEGORY_PREFETCH;
    instruction->uses_cache = instruction->accesses_memory && !only_stack;
    instruction->is_rep_string =
        decoded->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
    if (memory_actions & ZYDIS_OPERAND_ACTION_MASK_READ)
        add_access_terms(instruction, SIGNAL_LOAD, SIGNAL_REP_LOAD);
    if (memory_actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        add_access_terms(instruction, SIGNAL_STORE, SIGNAL_REP_STORE);
}

/* SSE and AVX arithmetic is named [v]STEM[digits]{ss,sd,ps,pd}. x87 counts on neither vendor's events. */
static void classify_floating_point(struct sim_instruction *instruction, const ZydisDecodedInstruction *decoded)
{
    static const struct {
        const char *stem;
        enum sim_operation operation;
    } stems[] = {
        { "add", FP_ADD },     { "sub", FP_ADD },      { "hadd", FP_ADD },     { "hsub", FP_ADD },
        { "min", FP_ADD },     { "max", FP_ADD },      { "mul", FP_MULTIPLY }, { "div", FP_DIVIDE },
        { "sqrt", FP_DIVIDE }, { "rsqrt", FP_DIVIDE }, { "rcp", FP_DIVIDE },   { "dp", FP_FMA },
        { "fmadd", FP_FMA },   { "fmsub", FP_FMA },    { "fnmadd", FP_FMA },   { "fnmsub", FP_FMA },
    };
    const char *name = ZydisMnemonicGetString(decoded->mnemonic);
    name += *name == 'v';
    size_t length = strlen(name);
    if (length < 4 || !strchr("sp", name[length - 2]) || !strchr("sd", name[length - 1]))
        return;
    bool packed = name[length - 2] == 'p', single = name[length - 1] == 's';
    for (size_t i = 0; i < COUNT_OF(stems); i++) {
        if (strncmp(name, stems[i].stem, strlen(stems[i].stem)) != 0)
            continue;
        unsigned bits = decoded->avx.vector_length ? decoded->avx.vector_length : 128;
        unsigned width = packed ? (unsigned)__builtin_ctz(bits / 64) : 0;
        unsigned lanes = packed ? bits / (single ? 32 : 64) : 1, weight = stems[i].operation == FP_FMA ? 2 : 1;
        unsigned precision = (unsigned)(single ? SCALAR_SINGLE : SCALAR_DOUBLE) + packed;
        add_term(instruction, SIGNAL_FP_WIDTH + 2 * width + single, weight);
        add_term(instruction, FLOP_SIGNAL(precision, stems[i].operation), weight * lanes);
        return;
    }
}

bool sim_decode_instruction(struct sim_instruction *instruction, const uint8_t *bytes, size_t length, unsigned bits)
{
    *instruction =
        (struct sim_instruction){ .length = (uint8_t)length, .action = (uint8_t)sim_decode_intercept(bytes, length) };
    add_term(instruction, SIGNAL_INSTRUCTION, 1);
    add_term(instruction, SIGNAL_CYCLE, 1);

    ZydisDecoder decoder;
    if (bits == 64)
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    else
        ZydisDecoderInit(&decoder, bits == 32 ? ZYDIS_MACHINE_MODE_LEGACY_32 : ZYDIS_MACHINE_MODE_LEGACY_16,
                         ZYDIS_STACK_WIDTH_32);
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZyanStatus status = ZydisDecoderDecodeFull(&decoder, bytes, length, &decoded, operands);
    /* If QEMU executes an encoding that Zydis rejects, it counts as one plain instruction. */
    if (!ZYAN_SUCCESS(status))
        return length && status != ZYDIS_STATUS_NO_MORE_DATA;

    instruction->flow = (uint8_t)classify_flow(&decoded);
    classify_mnemonic(instruction, decoded.mnemonic);
    classify_operands(instruction, &decoded, operands);
    classify_floating_point(instruction, &decoded);
    return true;
}
