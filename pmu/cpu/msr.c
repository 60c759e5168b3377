#include "pmu/cpu/msr.h"

bool msr_save_value(struct msr_journal *journal, uint32_t address)
{
    for (size_t i = 0; i < journal->count; i++)
        if (journal->entries[i].address == address)
            return true;
    if (journal->count == MSR_JOURNAL_ENTRIES_MAX ||
        !read_msr_safe(address, &journal->entries[journal->count].saved_value))
        return false;
    journal->entries[journal->count++].address = address;
    return true;
}

bool msr_save_and_write(struct msr_journal *journal, uint32_t address, uint64_t value)
{
    return msr_save_value(journal, address) && write_msr_safe(address, value);
}

bool msr_restore_entry(const struct msr_journal_entry *entry)
{
    uint64_t old_value, new_value;
    if (!read_msr_safe(entry->address, &old_value) || old_value == entry->saved_value)
        return true;
    return write_msr_safe(entry->address, entry->saved_value) &&
           !(read_msr_safe(entry->address, &new_value) && new_value == old_value);
}

const struct msr_journal_entry *msr_restore_values(struct msr_journal *journal)
{
    const struct msr_journal_entry *failed_entry = nullptr;
    while (journal->count) {
        const struct msr_journal_entry *entry = &journal->entries[--journal->count];
        if (!write_msr_safe(entry->address, entry->saved_value))
            failed_entry = entry;
    }
    return failed_entry;
}

bool msr_save_and_update_bits(struct msr_journal *journal, uint32_t address, uint64_t mask, uint64_t bits)
{
    uint64_t value;
    return read_msr_safe(address, &value) && msr_save_and_write(journal, address, (value & ~mask) | bits);
}
