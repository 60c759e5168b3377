#include "pmu/cpu/exception.h"

#include "lib/math/base.h"

const char *exception_get_name(unsigned vector)
{
    static const char *const names[] = {
        [VECTOR_DIVIDE] = "divide error (#DE)",
        [VECTOR_DEBUG] = "debug trap (#DB)",
        [VECTOR_BREAKPOINT] = "breakpoint (#BP)",
        [VECTOR_INVALID_OPCODE] = "invalid opcode (#UD)",
        [7] = "device not available (#NM)",
        [VECTOR_DOUBLE_FAULT] = "double fault (#DF)",
        [10] = "invalid TSS (#TS)",
        [11] = "segment not present (#NP)",
        [VECTOR_STACK] = "stack fault (#SS)",
        [VECTOR_GENERAL_PROTECTION] = "general protection fault (#GP)",
        [VECTOR_PAGE_FAULT] = "page fault (#PF)",
        [16] = "x87 floating-point error (#MF)",
        [17] = "alignment check (#AC)",
        [VECTOR_MACHINE_CHECK] = "machine check (#MC)",
        [19] = "SIMD floating-point error (#XM)",
        [21] = "control protection fault (#CP)",
    };
    if (vector < ARRAY_LENGTH(names) && names[vector])
        return names[vector];
    return vector < FIRST_INTERRUPT_VECTOR ? "exception" : "software interrupt";
}
