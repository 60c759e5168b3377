#include "bench/results/system_state.h"

#include "lib/formats/instruction_length.h"
#include "lib/formats/system_opcode.h"

/* Bytes that do not decode are data among the code, and after them any offset may start an instruction. */
static bool has_system_instruction(struct machine_code code)
{
    bool is_in_sync = true;
    for (size_t offset = 0; offset + 1 < code.size;) {
        size_t length = is_in_sync ? get_instruction_length(code.bytes + offset, code.size - offset) : 0;
        is_in_sync = length;
        size_t opcode = offset + (length ? count_instruction_prefixes(code.bytes + offset, length) : 0);
        if (opcode + 1 < code.size && code.bytes[opcode] == OPCODE_ESCAPE &&
            classify_system_opcode(code.bytes[opcode + 1], opcode + 2 < code.size ? code.bytes[opcode + 2] : 0))
            return true;
        offset += MAX(length, 1);
    }
    return false;
}

void system_state_protect(const struct kernel *kernel)
{
    if (!(kernel->flags & KERNEL_FROM_USER))
        return;
    const struct machine_code parts[] = { kernel_get_code(kernel), kernel->setup, kernel->setup_once,
                                          kernel->late_setup, kernel->teardown };
    for (const struct machine_code *code = parts; code < parts + ARRAY_LENGTH(parts); code++) {
        if (has_system_instruction(*code)) {
            platform_begin_system_code();
            return;
        }
    }
}

void system_state_restore(struct log *log)
{
    struct error error;
    if (!platform_end_system_code(&error))
        log_error(log, nullptr, "%s", error.message);
}
