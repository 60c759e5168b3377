#include "bench/engine/fault.h"

#include "lib/text/string_utils.h"
#include "pmu/cpu/exception.h"

#define PAGE_FAULT_WRITE    BIT(1)
#define APPEND_MESSAGE(...) string_append_format(error->message, sizeof error->message, __VA_ARGS__)

static bool is_in_program(const struct kernel *kernel, uint64_t address)
{
    return kernel->program && address - kernel->program->address < kernel->program_code_size;
}

static bool is_in_code(const struct kernel *kernel, const struct window *window, uint64_t address)
{
    return is_in_program(kernel, address) || (window && address >= window->entry && address < window->end);
}

bool fault_is_outside_code(const struct kernel *kernel, const struct window *window, const struct call_result *result)
{
    return result->status == CALL_FAULTED && !is_in_code(kernel, window, result->rip);
}

static void append_symbol(const struct kernel *kernel, uint64_t offset, struct error *error)
{
    for (const struct kernel_symbol *symbol = kernel->symbols; symbol < kernel->symbols + kernel->symbol_count;
         symbol++) {
        if (offset - symbol->offset < symbol->size) {
            APPEND_MESSAGE(" (%.80s+0x%llx)", symbol->name, (unsigned long long)(offset - symbol->offset));
            return;
        }
    }
}

static void append_location(const struct kernel *kernel, const struct window *window, uint64_t address,
                            struct error *error)
{
    if (is_in_program(kernel, address)) {
        APPEND_MESSAGE(" at offset 0x%llx of the program", (unsigned long long)(address - kernel->program->address));
        append_symbol(kernel, address - kernel->program->address, error);
        return;
    }
    const struct {
        const struct code_span *code;
        const char *name;
    } parts[] = { { &window->body, "code" },
                  { &window->setup, "setup code" },
                  { &window->late_setup, "late setup code" },
                  { &window->teardown, "closing code" } };
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
        const struct code_span *code = parts[i].code;
        uint64_t offset = address - code->address;
        if (offset >= code->size * code->copies)
            continue;
        APPEND_MESSAGE(" at offset 0x%llx of the %s", (unsigned long long)(offset % code->size), parts[i].name);
        if (code == &window->body && !kernel->program)
            append_symbol(kernel, offset % code->size, error);
        if (offset >= code->size)
            APPEND_MESSAGE(", in copy %llu", (unsigned long long)(offset / code->size + 1));
        return;
    }
    bool after_body = window->body.copies && address >= window->body.address;
    APPEND_MESSAGE(" at offset 0x%zx of the %s, just past its end", after_body ? window->body.size : window->setup.size,
                   after_body ? "code" : "setup code");
}

static void append_cause(const struct call_result *result, struct error *error)
{
    if (result->vector == VECTOR_PAGE_FAULT && result->fault_address == result->rip &&
        !(result->error_code & PAGE_FAULT_WRITE))
        APPEND_MESSAGE(": CR4.SMEP, CR4.SMAP or PKRU denies access to the code itself");
    else if (result->vector == VECTOR_PAGE_FAULT)
        APPEND_MESSAGE(": it %s address 0x%llx, which is %s",
                       result->error_code & PAGE_FAULT_WRITE ? "wrote to" : "read",
                       (unsigned long long)result->fault_address,
                       result->fault_address < SMALL_PAGE ? "a null pointer" : "outside the memory that it may use");
    else if (result->vector == VECTOR_INVALID_OPCODE)
        APPEND_MESSAGE(": ud2, or an instruction that this CPU lacks");
    else if (result->vector == VECTOR_GENERAL_PROTECTION || result->vector == VECTOR_STACK)
        APPEND_MESSAGE(
            ": a non-canonical or misaligned address, an invalid MSR or value, or an instruction that needs ring 0");
    else if (result->vector == VECTOR_DEBUG)
        APPEND_MESSAGE(": the trap flag was set before that, or a breakpoint in DR7 matched");
}

void fault_describe(const struct kernel *kernel, const struct window *window, unsigned timeout_ms,
                    const struct call_result *result, struct error *error)
{
    if (result->status == CALL_NO_WATCHDOG) {
        error_format_message(error, "no watchdog can interrupt code that hangs (HPET, RTC and another core were "
                                    "tried): give --timeout 0 to run without one");
        return;
    }
    if (result->status == CALL_REJECTED) {
        error_format_message(error, "an instruction was rejected");
        if (is_in_code(kernel, window, result->rip))
            append_location(kernel, window, result->rip, error);
        APPEND_MESSAGE(": %s", result->rejection_reason);
        return;
    }
    bool faulted = result->status == CALL_FAULTED;
    if (faulted)
        error_format_message(error, "%s, vector %u,", exception_get_name(result->vector), result->vector);
    else
        error_format_message(error, "a sample ran past --timeout, %u ms, and was stopped", timeout_ms);

    /* INT3 and INT n are traps: RIP points past the instruction. */
    unsigned trap_length = !faulted                                   ? 0
                           : result->vector == VECTOR_BREAKPOINT      ? 1
                           : result->vector >= FIRST_INTERRUPT_VECTOR ? 2
                                                                      : 0;
    uint64_t address = result->rip - trap_length;
    /* Code that crosses a range boundary often spends most of its time in the trap handler. */
    if (!faulted && result->last_transition_rip && !is_in_code(kernel, window, address))
        address = result->last_transition_rip;
    if (is_in_code(kernel, window, address)) {
        append_location(kernel, window, address, error);
        if (faulted)
            append_cause(result, error);
        return;
    }
    APPEND_MESSAGE(" at address 0x%llx, outside the code: a stray ret, call or jump", (unsigned long long)address);
    if (is_in_code(kernel, window, result->previous_rip))
        append_location(kernel, window, result->previous_rip, error);
}
