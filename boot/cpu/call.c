/* Runs measured code in its own address space. */
#include "boot/cpu/intercept.h"
#include "boot/cpu/paging.h"
#include "boot/cpu/region.h"
#include "boot/cpu/timeout.h"

struct call_result platform_call_code(const struct call_request *call)
{
    struct per_cpu *cpu = get_this_cpu();
    if (!start_call_timeout(cpu, call->timeout_ticks))
        return (struct call_result){ .status = CALL_NO_WATCHDOG };

    bool user_mode = intercept_begin_call(cpu, call) || call->ring;
    uint64_t *stack = &cpu->call_page[ARRAY_LENGTH(cpu->call_page) - 1];
    *stack = (uint64_t)sandbox_exit;
    struct sandbox_entry entry = {
        .rip = call->entry,
        .cs = user_mode ? SELECTOR_USER_CODE : SELECTOR_KERNEL_CODE,
        .rflags = RFLAGS_FIXED | (call->trace_steps && !call->trace_deferred ? RFLAGS_TF : 0),
        .rsp = (uint64_t)stack,
        .ss = user_mode ? SELECTOR_USER_DATA : SELECTOR_KERNEL_DATA,
        .cr3 = address_spaces.sandbox_cr3,
    };
    cpu->call = call;
    cpu->result = (struct call_result){ .disturbed = cpu->intercept.remaining_count && !call->trace_steps };
    cpu->in_range = false;
    uint64_t nmis_before = cpu->nmi_count;

    cpu_reset_vector_state();
    if (call->forbid_rdpmc)
        WRITE_REGISTER(cr4, cpu->cr4 & ~CR4_PCE); /* The trap that ends the call sets CR4.PCE again. */
    call_unwindable_function(enter_sandbox, &entry, &cpu->call_stack);
    cpu->timeout.ticks = 0;
    if (cpu->user.loaded)
        cpu_reset_xcr0();
    cpu_reset_vector_state();

    if (call->views)
        region_map_range_view(call->views, false);
    cpu->result.disturbed |= cpu->nmi_count != nmis_before;
    return cpu->result;
}

uint64_t platform_get_nmi_count(void)
{
    return get_this_cpu()->nmi_count;
}

bool platform_is_privileged(void)
{
    return true;
}
