#include "boot/cpu/intercept.h"

#include <stdio.h>
#include <string.h>

#include "boot/cpu/instruction.h"
#include "boot/cpu/paging.h"
#include "boot/cpu/region.h"
#include "boot/uefi/timer.h"
#include "lib/math/crc32.h"
#include "pmu/cpu/exception.h"
#include "pmu/cpu/msr.h"
#include "pmu/cpu/pmu_registers.h"

#define IA32_TIME_STAMP_COUNTER 0x10
#define IA32_TSC_ADJUST         0x3b
#define IA32_DEBUGCTL           0x1d9
#define MISC_ENABLE_XD_DISABLE  BIT(34)

enum {
    INTERCEPTS_MAX = 65536,      /* Per call. After that many, the call continues in ring 0. */
    INTERCEPT_MICROSECONDS = 20, /* Timeout extension per intercept: two traps, also under a hypervisor. */
    HASHED_SIZE = 512,
    X2APIC_MSR_COUNT = 0x100,
    VECTOR_ALIGNMENT_CHECK = 17,
};

/* Bits that trap delivery or the timeout depends on. */
static const struct {
    uint32_t address;
    uint64_t mask;
    const char *name;
} protected_msr_bits[] = {
    { IA32_TSC_ADJUST, UINT64_MAX, "IA32_TSC_ADJUST" },
    { IA32_APIC_BASE, UINT64_MAX, "IA32_APIC_BASE" },
    { IA32_EFER, EFER_LME | EFER_NXE, "EFER.LME or EFER.NXE" },
    { IA32_MISC_ENABLE, MISC_ENABLE_XD_DISABLE, "the XD bit of IA32_MISC_ENABLE" },
};

/* Hashes the bytes too, because different measurement windows are generated at the same address. */
static bool is_new_code(struct user_state *state, uint64_t entry)
{
    size_t size = region_is_readable(entry + HASHED_SIZE, 1) ? HASHED_SIZE : 0;
    uint32_t hash = compute_crc32((const void *)entry, size) ^ (uint32_t)entry;
    for (size_t i = 0; i < MIN(state->hash_count, CODE_HASH_COUNT); i++)
        if (state->code_hashes[i] == hash)
            return false;
    state->code_hashes[state->hash_count++ % CODE_HASH_COUNT] = hash;
    return true;
}

static void set_trap_stack(struct per_cpu *cpu, size_t size)
{
    cpu->tss.ist[STACK_GENERAL] = (uint64_t)cpu->stacks[STACK_GENERAL] + size;
}

bool intercept_begin_call(struct per_cpu *cpu, const struct call_request *call)
{
    /* A timeout may have interrupted intercept_handle_exception before it restored the IST pointer. */
    set_trap_stack(cpu, sizeof cpu->stacks[STACK_GENERAL]);
    bool intercepted =
        cpu->user.loaded && call->is_repeatable_user_code && !call->ring && is_new_code(&cpu->user, call->entry);
    cpu->intercept.remaining_count = intercepted ? INTERCEPTS_MAX : 0;
    cpu->intercept.stepping = false;
    return intercepted;
}

static bool reject_change(struct per_cpu *cpu, const char *name, uint64_t value)
{
    static char reason[160];
    (void)snprintf(reason, sizeof reason, "measured code must not change %s (new value 0x%llx)", name,
                   (unsigned long long)value);
    cpu->result.rejection_reason = reason;
    return false;
}

static bool check_msr_write(struct per_cpu *cpu, uint32_t address, uint64_t value)
{
    if (address == IA32_TIME_STAMP_COUNTER)
        return reject_change(cpu, "the TSC", value);
    uint64_t old_value;
    for (size_t i = 0; i < ARRAY_LENGTH(protected_msr_bits); i++)
        if (protected_msr_bits[i].address == address && read_msr_safe(address, &old_value) &&
            ((old_value ^ value) & protected_msr_bits[i].mask))
            return reject_change(cpu, protected_msr_bits[i].name, value);
    /* apic_restore_state covers the x2APIC, where writing the ICR again would send an interrupt. */
    return address - X2APIC_MSRS < X2APIC_MSR_COUNT || user_state_save_msr(&cpu->user, address) ||
           reject_change(cpu, "more than 512 different MSRs", value);
}

static bool check_control_write(struct per_cpu *cpu, unsigned cr_number, uint64_t value)
{
    uint64_t root = value & PTE_ADDRESS;
    if (cr_number == 3 && root != address_spaces.sandbox_cr3 && root != address_spaces.host_cr3)
        return reject_change(cpu, "the page tables in CR3", value);
    if (cr_number == 4 && (value & (CR4_SMEP | CR4_CET | CR4_PKS | CR4_LASS | CR4_FRED)))
        return reject_change(cpu, "CR4.SMEP, CET, PKS, LASS or FRED", value);
    return true;
}

static bool check_table_load(struct per_cpu *cpu, const struct system_instruction *instruction)
{
    struct descriptor_table_register table, new_table = {};
    bool is_gdt = instruction->opcode == SYSTEM_LGDT;
    if (is_gdt)
        __asm__ volatile("sgdt %0" : "=m"(table));
    else
        __asm__ volatile("sidt %0" : "=m"(table));
    if (region_is_readable(instruction->operand, sizeof new_table))
        memcpy(&new_table, (const void *)instruction->operand, sizeof new_table);
    return !memcmp(&table, &new_table, sizeof table) || reject_change(cpu, is_gdt ? "GDTR" : "IDTR", new_table.base);
}

static void resume_in_ring_3(struct per_cpu *cpu, struct trap_frame *frame)
{
    cpu->timeout.extension += convert_us_to_ticks(INTERCEPT_MICROSECONDS);
    trap_set_ring(frame, --cpu->intercept.remaining_count);
}

static bool execute_instruction(struct per_cpu *cpu, struct trap_frame *frame)
{
    struct system_instruction instruction = decode_system_instruction(frame);
    if (instruction.opcode == SYSTEM_WRMSR) {
        uint32_t address = (uint32_t)frame->registers[REGISTER_RCX];
        if (!check_msr_write(cpu, address, instruction.operand))
            return false;
        /* If the write faults here, the single step repeats it and reports the fault as the measured code's. */
        if (frame->vector == VECTOR_GENERAL_PROTECTION && !(frame->rflags & RFLAGS_TF) &&
            write_msr_safe(address, instruction.operand)) {
            frame->rip += instruction.length;
            resume_in_ring_3(cpu, frame);
            return true;
        }
    }
    if ((instruction.opcode == SYSTEM_MOV_CR &&
         !check_control_write(cpu, instruction.cr_number, instruction.operand)) ||
        ((instruction.opcode == SYSTEM_LGDT || instruction.opcode == SYSTEM_LIDT) &&
         !check_table_load(cpu, &instruction)))
        return false;
    if (!read_msr_safe(IA32_DEBUGCTL, &cpu->intercept.debugctl))
        cpu->intercept.debugctl = 0;
    cpu->intercept.stepping = true;
    cpu->intercept.had_trap_flag = frame->rflags & RFLAGS_TF;
    frame->rflags |= RFLAGS_TF;
    trap_set_ring(frame, false);
    return true;
}

bool intercept_end_step(struct per_cpu *cpu, struct trap_frame *frame)
{
    if (!cpu->intercept.stepping)
        return false;
    if (cpu->intercept.debugctl) /* A debug exception clears DEBUGCTL.LBR and BTF. */
        write_msr_safe(IA32_DEBUGCTL, cpu->intercept.debugctl);
    if (!cpu->intercept.had_trap_flag)
        frame->rflags &= ~RFLAGS_TF;
    resume_in_ring_3(cpu, frame);
    cpu->intercept.stepping = false;
    return !cpu->intercept.had_trap_flag;
}

bool intercept_handle_exception(struct per_cpu *cpu, struct trap_frame *frame)
{
    if (!cpu->intercept.remaining_count || cpu->in_range)
        return false;
    /* Only these exceptions can be caused by running in ring 3 instead of ring 0. */
    if (frame->cs != SELECTOR_USER_CODE ||
        (frame->vector != VECTOR_GENERAL_PROTECTION && frame->vector != VECTOR_PAGE_FAULT &&
         frame->vector != VECTOR_INVALID_OPCODE && frame->vector != VECTOR_ALIGNMENT_CHECK))
        return false;

    /* Lowers the IST pointer, so that a fault in a guarded MSR access does not overwrite `frame`. */
    set_trap_stack(cpu, sizeof cpu->stacks[STACK_GENERAL] / 2);
    bool resumed = execute_instruction(cpu, frame);
    set_trap_stack(cpu, sizeof cpu->stacks[STACK_GENERAL]);
    return resumed;
}
