#include "boot/cpu/trap.h"

#include "boot/cpu/intercept.h"
#include "boot/cpu/region.h"
#include "boot/cpu/timeout.h"
#include "pmu/cpu/exception.h"

enum {
    VECTOR_ROUND_TRIP = 0x81, /* Returns at once, for kernels that time an exception. */
    VECTOR_SANDBOX_EXIT = 0x82,
};

/* Every gate uses an IST stack, because measured code may leave any value in RSP. */
void trap_fill_idt(struct idt_gate gates[TRAP_VECTORS])
{
    enum { INTERRUPT_GATE = 0x8e, GATE_DPL_3 = 0x60 };
    for (unsigned vector = 0; vector < TRAP_VECTORS; vector++) {
        uint64_t handler = (uint64_t)(vector == VECTOR_ROUND_TRIP ? trap_return : trap_stubs[vector]);
        bool is_abort = vector == VECTOR_DOUBLE_FAULT || vector == VECTOR_MACHINE_CHECK;
        bool user_callable =
            vector == VECTOR_BREAKPOINT || vector == VECTOR_ROUND_TRIP || vector == VECTOR_SANDBOX_EXIT;
        enum trap_stack stack = vector == VECTOR_NMI ? STACK_NMI : is_abort ? STACK_ABORT : STACK_GENERAL;
        gates[vector] = (struct idt_gate){
            .offset_low = (uint16_t)handler,
            .offset_middle = (uint16_t)(handler >> 16),
            .offset_high = (uint32_t)(handler >> 32),
            .selector = SELECTOR_KERNEL_CODE,
            .ist = (uint8_t)(1 + stack),
            .attributes = INTERRUPT_GATE | (user_callable ? GATE_DPL_3 : 0),
        };
    }
}

static void unwind_to_caller(const struct per_cpu *cpu, struct trap_frame *frame, uint64_t *stack)
{
    trap_set_ring(frame, false);
    frame->rip = (uint64_t)unwindable_return;
    frame->rflags = RFLAGS_FIXED;
    frame->rsp = *stack;
    frame->cr0 = cpu->cr0;
    frame->cr3 = cpu->cr3;
    frame->cr4 = cpu->cr4;
    *stack = 0;
}

static void store_call_result(struct call_result *result, const struct trap_frame *frame, enum call_status status)
{
    result->status = status;
    result->vector = (unsigned)frame->vector;
    result->error_code = frame->error_code;
    result->rip = frame->rip;
    result->fault_address = frame->cr2;
}

static void end_call(struct per_cpu *cpu, struct trap_frame *frame, enum call_status status)
{
    store_call_result(&cpu->result, frame, status);
    unwind_to_caller(cpu, frame, &cpu->call_stack);
}

static void handle_nmi(struct per_cpu *cpu, struct trap_frame *frame)
{
    cpu->nmi_count++;
    cpu->watchdog.earliest_nmi_tsc = 0;
    if (timeout_handle_nmi(cpu, frame))
        end_call(cpu, frame, CALL_TIMED_OUT);
}

/* The INT3 marks a transition only if its address is on the other side of the range boundary. */
static bool handle_range_transition(struct per_cpu *cpu, struct trap_frame *frame)
{
    const struct range_views *views = cpu->call->views;
    uint64_t address = frame->rip - 1;
    bool entering = address >= views->start && address < views->end;
    if (entering == cpu->in_range)
        return false;
    frame->rip = address;
    cpu->in_range = entering;
    trap_set_ring(frame, entering || cpu->intercept.remaining_count);
    region_map_range_view(views, entering);
    cpu->result.range_entry_count += entering;
    cpu->result.last_transition_rip = address;
    return true;
}

static bool is_device_interrupt(const struct trap_frame *frame)
{
    enum { INT_OPCODE = 0xcd };
    const uint8_t *previous_bytes = (const uint8_t *)frame->rip - 2;
    return frame->vector >= FIRST_INTERRUPT_VECTOR && (frame->rflags & RFLAGS_IF) &&
           !(region_is_readable(frame->rip - 2, 2) && previous_bytes[0] == INT_OPCODE &&
             previous_bytes[1] == frame->vector);
}

static void defer_interrupt(struct per_cpu *cpu, const struct trap_frame *frame)
{
    cpu->deferred_interrupts[frame->vector / 64] |= BIT(frame->vector % 64);
    apic_send_eoi((unsigned)frame->vector);
}

static void handle_trap_in_call(struct per_cpu *cpu, struct trap_frame *frame)
{
    struct call_result *result = &cpu->result;
    if (frame->vector == VECTOR_SANDBOX_EXIT && frame->rip == (uint64_t)sandbox_exit_end) {
        end_call(cpu, frame, CALL_RETURNED);
    } else if (frame->vector == VECTOR_DEBUG && intercept_end_step(cpu, frame)) {
        return;
    } else if (frame->vector == VECTOR_DEBUG && cpu->call->trace_steps) {
        if (record_trace_step(result, frame->rip, cpu->call->trace_steps))
            end_call(cpu, frame, CALL_TIMED_OUT);
    } else if (is_device_interrupt(frame)) {
        defer_interrupt(cpu, frame);
        result->disturbed = true;
        frame->rflags &= ~RFLAGS_IF;
    } else if (frame->vector == VECTOR_BREAKPOINT && cpu->call->views && handle_range_transition(cpu, frame)) {
        return;
    } else if (!intercept_handle_exception(cpu, frame)) {
        end_call(cpu, frame, result->rejection_reason ? CALL_REJECTED : CALL_FAULTED);
    }
}

static void handle_trap_in_sleep(struct per_cpu *cpu, struct trap_frame *frame)
{
    if (frame->vector == APIC_WAKE_VECTOR) {
        cpu->woken = cpu->sleeping;
        apic_send_eoi(APIC_WAKE_VECTOR);
    } else if (frame->vector >= FIRST_INTERRUPT_VECTOR) {
        defer_interrupt(cpu, frame);
    }
    cpu->drained = false;
    frame->rflags &= ~RFLAGS_IF;
    frame->rip += frame->rip == (uint64_t)halt_instruction;
}

/* Keeps the first fault for cpu_run_exclusive to report, and never resumes the faulting instruction. */
static void handle_internal_fault(struct per_cpu *cpu, struct trap_frame *frame)
{
    if (cpu->work_fault.status == CALL_RETURNED)
        store_call_result(&cpu->work_fault, frame, CALL_FAULTED);
    cpu->sleeping = cpu->draining = false;
    while (!cpu->work_stack) /* A second fault between an unwind and the release: the stack is unusable. */
        __asm__ volatile("hlt");
    unwind_to_caller(cpu, frame, &cpu->work_stack);
}

void handle_trap(struct per_cpu *cpu, struct trap_frame *frame)
{
    if (frame->vector == VECTOR_NMI) {
        handle_nmi(cpu, frame);
    } else if ((cpu->sleeping || cpu->draining) && (frame->rflags & RFLAGS_IF)) {
        handle_trap_in_sleep(cpu, frame);
    } else if (frame->rip >= (uint64_t)extable_start && frame->rip < (uint64_t)extable_fixup) {
        frame->registers[REGISTER_RAX] = frame->vector;
        frame->rip = (uint64_t)extable_fixup;
    } else if (cpu->call_stack) {
        handle_trap_in_call(cpu, frame);
    } else if (frame->vector == VECTOR_DEBUG && cpu->user.loaded) {
        frame->rflags |= RFLAGS_RF; /* Measured code left a breakpoint or DR7.GD set. */
    } else {
        handle_internal_fault(cpu, frame);
    }
}
