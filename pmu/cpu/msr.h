/* Guarded MSR access, and an undo log of MSR writes. Every function acts on the current CPU. */
#pragma once

#include "pmu/cpu/cpu.h"

[[nodiscard]] static inline bool read_msr_safe(uint32_t address, uint64_t *value)
{
    return cpu_read_msr(address, value) == CPU_OK;
}

static inline bool write_msr_safe(uint32_t address, uint64_t value)
{
    return cpu_write_msr(address, value) == CPU_OK;
}

struct msr_journal_entry {
    uint32_t address;
    uint64_t saved_value;
};

/* Writes saved_value unless the MSR already holds it. Fails if the write faults or leaves the MSR unchanged: a write
 * that would clear a lock bit can be dropped without a fault. */
[[nodiscard]] bool msr_restore_entry(const struct msr_journal_entry *entry);

enum { MSR_JOURNAL_ENTRIES_MAX = 96 };

/* The original value of each MSR that was written through the journal. A zeroed journal is empty. */
struct msr_journal {
    size_t count;
    struct msr_journal_entry entries[MSR_JOURNAL_ENTRIES_MAX];
};

/* Saves the MSR's value unless it is already saved. Fails if the read faults or the journal is full. */
[[nodiscard]] bool msr_save_value(struct msr_journal *journal, uint32_t address);

/* Does not write if the original value cannot be saved. */
[[nodiscard]] bool msr_save_and_write(struct msr_journal *journal, uint32_t address, uint64_t value);

/* As msr_save_and_write, but changes only the bits of `mask`. */
[[nodiscard]] bool msr_save_and_update_bits(struct msr_journal *journal, uint32_t address, uint64_t mask,
                                            uint64_t bits);

/* Writes the saved values in reverse order and empties the journal. Returns an entry whose write faulted, valid until
 * the journal is used again, or nullptr. */
const struct msr_journal_entry *msr_restore_values(struct msr_journal *journal);
