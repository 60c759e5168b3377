/* The MSRs, debug registers and PKRU of ring-0 user code, which are loaded only while its CPU is acquired. */
#pragma once

#include "pmu/cpu/msr.h"

enum { USER_MSRS_MAX = 512, CODE_HASH_COUNT = 64 };

struct user_msr {
    struct msr_journal_entry original;
    bool needs_restore; /* False for a running counter with no intercepted write. */
    bool changed;       /* `value` is valid. */
    uint64_t value;     /* The user code's. */
};

struct debug_registers {
    uint64_t dr0, dr1, dr2, dr3, dr6, dr7;
};

struct user_state {
    uint64_t command_number; /* Identifies the command that the other fields belong to. */
    bool loaded, has_pkru;
    uint32_t original_pkru;
    struct debug_registers debug; /* The set that is not currently loaded. */
    size_t msr_count;
    struct user_msr msrs[USER_MSRS_MAX];
    size_t hash_count;
    uint32_t code_hashes[CODE_HASH_COUNT]; /* A ring buffer: the code already run with interception. */
};

/* Selects the `state` of the CPU that runs user code next. */
void select_user_state(const struct user_state *state);

/* Load after, and unload before, all other MSR writes on the acquired CPU. Loading does nothing unless `state` is
 * selected and platform_begin_system_code is in effect. */
void load_user_state(struct user_state *state);
void unload_user_state(struct user_state *state);

/* Call before user code writes MSR `address`. Fails if USER_MSRS_MAX MSRs are already saved. */
[[nodiscard]] bool user_state_save_msr(struct user_state *state, uint32_t address);
