#include "boot/cpu/user_state.h"

#include "bench/platform/platform.h"
#include "boot/uefi/x86.h"
#include "pmu/cpu/identity.h"

#define LEAF_7_ECX_PKU BIT(3)

/* Saved even if no write is intercepted. The PMU's MSRs are listed also because a pass changes them before any write is
 * intercepted. Restored in reverse order, so that a counter stops before its value is written. */
static const struct saved_msr_range {
    uint32_t first, count;
} default_msrs[] = {
    { 0xc1, 10 },       /* IA32_PMCx */
    { 0x4c1, 10 },      /* IA32_A_PMCx */
    { 0x309, 7 },       /* IA32_FIXED_CTRx */
    { 0xc0010004, 4 },  /* PERF_LEGACY_CTRx */
    { 0xc0010200, 12 }, /* PERF_CTLx, PERF_CTRx */
    { 0xc0010000, 4 },  /* PERF_LEGACY_CTLx */
    { 0xc0000301, 1 },  /* PerfCntrGlobalCtl */
    { 0x186, 10 },      /* IA32_PERFEVTSELx */
    { 0x38d, 1 },       /* IA32_FIXED_CTR_CTRL */
    { 0x38f, 1 },       /* IA32_PERF_GLOBAL_CTRL */
    { 0x1a6, 2 },       /* MSR_OFFCORE_RSP_x */
    { 0x3f1, 1 },       /* IA32_PEBS_ENABLE */
    { 0x3f6, 2 },       /* MSR_PEBS_LD_LAT, MSR_PEBS_FRONTEND */
    { 0x48, 1 },        /* IA32_SPEC_CTRL */
    { 0x199, 2 },       /* IA32_PERF_CTL, IA32_CLOCK_MODULATION */
    { 0x1a0, 1 },       /* IA32_MISC_ENABLE */
    { 0x1a4, 1 },       /* MSR_PREFETCH_CONTROL */
    { 0x1b0, 1 },       /* IA32_ENERGY_PERF_BIAS */
    { 0x1d9, 1 },       /* IA32_DEBUGCTL */
    { 0x277, 1 },       /* IA32_PAT */
    { 0x2ff, 1 },       /* IA32_MTRR_DEF_TYPE */
    { 0x774, 1 },       /* IA32_HWP_REQUEST */
    { 0xc0000103, 1 },  /* IA32_TSC_AUX */
    { 0xc0000108, 1 },  /* PrefetchControl */
    { 0xc0010015, 1 },  /* HWCR */
    { 0xc0010062, 1 },  /* PStateCtl */
    { 0xc0011020, 3 },  /* LS_CFG, IC_CFG, DC_CFG */
    { 0xc0011029, 1 },  /* DE_CFG */
};

static struct {
    bool active;
    uint64_t number;
    const struct user_state *selected;
    struct user_msr unrestored; /* Valid if its `needs_restore` is set. */
} command_state;

void platform_begin_system_code(void)
{
    command_state.active = true;
    command_state.number++;
}

bool platform_end_system_code(struct error *error)
{
    struct user_msr msr = command_state.unrestored;
    command_state.active = command_state.unrestored.needs_restore = false;
    return !msr.needs_restore ||
           error_set(error, "MSR 0x%x keeps the value 0x%llx: only a reset can restore it to 0x%llx",
                     msr.original.address, (unsigned long long)msr.value, (unsigned long long)msr.original.saved_value);
}

void select_user_state(const struct user_state *state)
{
    command_state.selected = state;
}

/* An MSR that cannot be read is absent, or is a command such as IA32_PRED_CMD. */
static void add_msr(struct user_state *state, uint32_t address, bool is_written)
{
    struct user_msr msr = { .original.address = address };
    if (!read_msr_safe(address, &msr.original.saved_value) || !read_msr_safe(address, &msr.value))
        return;
    msr.needs_restore = is_written || msr.value == msr.original.saved_value;
    state->msrs[state->msr_count++] = msr;
}

bool user_state_save_msr(struct user_state *state, uint32_t address)
{
    for (struct user_msr *msr = state->msrs; msr < state->msrs + state->msr_count; msr++) {
        if (msr->original.address == address) {
            msr->needs_restore = true;
            return true;
        }
    }
    if (state->msr_count == USER_MSRS_MAX)
        return false;
    add_msr(state, address, true);
    return true;
}

static struct debug_registers read_debug_registers(void)
{
    return (struct debug_registers){ READ_REGISTER(dr0), READ_REGISTER(dr1), READ_REGISTER(dr2),
                                     READ_REGISTER(dr3), READ_REGISTER(dr6), READ_REGISTER(dr7) };
}

static void swap_debug_registers(struct debug_registers *saved)
{
    struct debug_registers next = *saved;
    *saved = read_debug_registers();
    WRITE_REGISTER(dr7, DR7_RESET);
    WRITE_REGISTER(dr0, next.dr0);
    WRITE_REGISTER(dr1, next.dr1);
    WRITE_REGISTER(dr2, next.dr2);
    WRITE_REGISTER(dr3, next.dr3);
    WRITE_REGISTER(dr6, next.dr6);
    WRITE_REGISTER(dr7, next.dr7);
}

static uint32_t exchange_pkru(uint32_t value)
{
    uint64_t cr4 = READ_REGISTER(cr4);
    uint32_t old_value;
    WRITE_REGISTER(cr4, cr4 | CR4_PKE);
    __asm__ volatile("rdpkru" : "=a"(old_value) : "c"(0) : "rdx");
    __asm__ volatile("wrpkru" : : "a"(value), "c"(0), "d"(0) : "memory");
    WRITE_REGISTER(cr4, cr4);
    return old_value;
}

static void reset_state(struct user_state *state)
{
    state->command_number = command_state.number;
    state->has_pkru = read_cpuid_leaf(7, 0).ecx & LEAF_7_ECX_PKU;
    state->debug = read_debug_registers();
    state->msr_count = state->hash_count = 0;
    for (const struct saved_msr_range *range = default_msrs; range < default_msrs + ARRAY_LENGTH(default_msrs); range++)
        for (uint32_t i = 0; i < range->count; i++)
            add_msr(state, range->first + i, false);
}

void load_user_state(struct user_state *state)
{
    if (!command_state.active || state != command_state.selected)
        return;
    if (state->command_number != command_state.number)
        reset_state(state);
    /* All reads precede the writes, because two addresses may alias one register. */
    struct user_msr *end = state->msrs + state->msr_count;
    for (struct user_msr *msr = state->msrs; msr < end; msr++)
        (void)!read_msr_safe(msr->original.address, &msr->original.saved_value);
    for (const struct user_msr *msr = state->msrs; msr < end; msr++)
        if (msr->changed)
            write_msr_safe(msr->original.address, msr->value);
    state->loaded = true;
    if (state->has_pkru)
        state->original_pkru = exchange_pkru(0);
    swap_debug_registers(&state->debug);
}

void unload_user_state(struct user_state *state)
{
    swap_debug_registers(&state->debug);
    if (state->has_pkru)
        exchange_pkru(state->original_pkru);
    for (struct user_msr *msr = state->msrs; msr < state->msrs + state->msr_count; msr++)
        msr->changed = msr->needs_restore && read_msr_safe(msr->original.address, &msr->value) &&
                       msr->value != msr->original.saved_value;
    for (size_t i = state->msr_count; i--;) {
        const struct user_msr *msr = &state->msrs[i];
        if (msr->needs_restore && !msr_restore_entry(&msr->original))
            command_state.unrestored = *msr;
    }
    state->loaded = false;
}
