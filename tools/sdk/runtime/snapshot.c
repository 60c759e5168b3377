/* Restores the initial data and heap before each execution. Executions from the same state modify the same cache
 * lines, so a few scans find those lines and the other calls rewrite only them. No library function is called, because
 * the user can replace those and assembly programs have none. */
#include "tools/sdk/runtime/runtime.h"

enum {
    LINE_WORDS = 64 / sizeof(uint64_t),
    PAGE_WORDS = SNAPSHOT_PAGE_SIZE / sizeof(uint64_t),
    PAGE_LINES = PAGE_WORDS / LINE_WORDS,
    CACHED_PAGES_MAX = 2, /* Copies of more would displace the program's data from the first-level cache. */
};

static uint64_t *get_page_words(const struct mailbox *mailbox, size_t index)
{
    size_t offset = index * SNAPSHOT_PAGE_SIZE;
    return (uint64_t *)(offset < mailbox->data_size ? mailbox->data + offset
                                                    : mailbox->heap + (offset - mailbox->data_size));
}

/* `copy` is nullptr for zeros. */
static uint64_t compare_page_lines(const uint64_t *words, const uint64_t *copy)
{
    uint64_t changed_lines = 0;
    for (size_t line = 0; line < PAGE_LINES; line++) {
        uint64_t difference = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < LINE_WORDS; i++)
            difference |= words[line * LINE_WORDS + i] ^ (copy ? copy[line * LINE_WORDS + i] : 0);
        changed_lines |= (uint64_t)(difference != 0) << line;
    }
    return changed_lines;
}

/* Volatile, so that the compiler does not call memcpy. */
static void copy_page_line(volatile uint64_t *destination, const uint64_t *source, size_t line)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < LINE_WORDS; i++)
        destination[line * LINE_WORDS + i] = source ? source[line * LINE_WORDS + i] : 0;
}

static void save_snapshot(struct mailbox *mailbox, struct program_snapshot *snapshot, size_t page_count)
{
    size_t used_size = snapshot_get_header_size(mailbox);
    for (size_t i = 0; i < page_count; i++) {
        const uint64_t *words = get_page_words(mailbox, i);
        uint64_t lines = compare_page_lines(words, nullptr);
        if (!lines)
            continue;
        if (used_size == mailbox->snapshot_size) {
            mailbox->snapshot_overflowed = true;
            __builtin_trap();
        }
        uint64_t *copy = (uint64_t *)(mailbox->snapshot + used_size);
        used_size += SNAPSHOT_PAGE_SIZE;
        for (; lines; lines &= lines - 1)
            copy_page_line(copy, words, find_first_bit(lines));
        snapshot->pages[i].copy = copy;
    }
}

/* Returns whether it has found a changed line that was not yet known. */
static bool scan_snapshot(const struct mailbox *mailbox, struct program_snapshot *snapshot, size_t page_count)
{
    bool found = false;
    for (size_t i = page_count; i--;) {
        struct snapshot_page *page = &snapshot->pages[i];
        uint64_t new_lines = compare_page_lines(get_page_words(mailbox, i), page->copy) & ~page->dirty_lines;
        if (new_lines && !page->dirty_lines) {
            page->next_dirty = snapshot->first_dirty;
            snapshot->first_dirty = page;
            snapshot->dirty_page_count += page->copy != nullptr;
        }
        page->dirty_lines |= new_lines;
        found |= new_lines != 0;
    }
    return found;
}

static void restore_dirty_lines(const struct mailbox *mailbox, const struct program_snapshot *snapshot)
{
    bool flushes_copies = snapshot->dirty_page_count > CACHED_PAGES_MAX;
    for (const struct snapshot_page *page = snapshot->first_dirty; page; page = page->next_dirty) {
        uint64_t *words = get_page_words(mailbox, (size_t)(page - snapshot->pages));
        for (uint64_t lines = page->dirty_lines; lines; lines &= lines - 1)
            copy_page_line(words, page->copy, find_first_bit(lines));
        for (uint64_t lines = flushes_copies && page->copy ? page->dirty_lines : 0; lines; lines &= lines - 1)
            __asm__ volatile("clflush %0" : : "m"(page->copy[find_first_bit(lines) * LINE_WORDS]));
    }
}

/* Lists the 64-bit words that differ from the snapshot. Returns 0 if one of them is 0 (a finished countdown), or if
 * there are more than CARRIED_WORDS_MAX, which is too many to be cursors. */
static size_t list_changed_words(const struct mailbox *mailbox, const struct program_snapshot *snapshot,
                                 struct carried_word changed[CARRIED_WORDS_MAX])
{
    size_t count = 0;
    for (const struct snapshot_page *page = snapshot->first_dirty; page; page = page->next_dirty) {
        uint64_t *words = get_page_words(mailbox, (size_t)(page - snapshot->pages));
        for (size_t i = 0; i < PAGE_WORDS; i++) {
            if (!(page->dirty_lines & BIT(i / LINE_WORDS)) || words[i] == (page->copy ? page->copy[i] : 0))
                continue;
            if (count == CARRIED_WORDS_MAX || !words[i])
                return 0;
            changed[count++] = (struct carried_word){ &words[i], words[i] };
        }
    }
    return count;
}

/* Restoring a cursor or a seed would give every execution the same input, which the caches and predictors would learn.
 * The second execution shows which words advance. Once one of those stops, or the writes move, all are restored. */
static void update_carried_words(const struct mailbox *mailbox, struct program_snapshot *snapshot,
                                 uint64_t execution_count)
{
    struct carried_word changed[CARRIED_WORDS_MAX];
    if (execution_count == 1) {
        snapshot->carried_count = list_changed_words(mailbox, snapshot, snapshot->carried);
        return;
    }
    size_t count = 0;
    bool writes_moved =
        snapshot->always_scans ||
        (execution_count == 2 && list_changed_words(mailbox, snapshot, changed) > snapshot->carried_count);
    for (size_t i = 0; i < snapshot->carried_count; i++) {
        struct carried_word word = snapshot->carried[i];
        if (*word.address && *word.address != word.value)
            snapshot->carried[count++] = (struct carried_word){ word.address, *word.address };
    }
    snapshot->carried_count = writes_moved || (execution_count > 2 && count < snapshot->carried_count) ? 0 : count;
}

/* After execution 1, 2, 4, 16, 64 and so on. */
static bool is_scan_due(uint64_t execution_count)
{
    return execution_count == 2 ||
           (!(execution_count & (execution_count - 1)) && find_first_bit(execution_count) % 2 == 0);
}

void pmuboot_restore_snapshot(struct mailbox *mailbox, size_t heap_used, bool kernel_ran, bool carries_words)
{
    struct program_snapshot *snapshot = (struct program_snapshot *)mailbox->snapshot;
    size_t used_size = mailbox->data_size + MIN(heap_used, mailbox->heap_size);
    size_t page_count = align_up(used_size, SNAPSHOT_PAGE_SIZE) / SNAPSHOT_PAGE_SIZE;
    if (!snapshot->is_saved) {
        save_snapshot(mailbox, snapshot, page_count);
        snapshot->is_saved = true;
        return;
    }
    /* A repeated execution that changes other lines depends on something besides this state, such as the TSC. */
    uint64_t execution_count = ++snapshot->execution_counts[kernel_ran];
    bool scans = snapshot->always_scans || (kernel_ran ? is_scan_due(execution_count) : execution_count == 1);
    if (scans && scan_snapshot(mailbox, snapshot, page_count))
        snapshot->always_scans |= execution_count > 1;
    if (kernel_ran && carries_words && (execution_count == 1 || snapshot->carried_count))
        update_carried_words(mailbox, snapshot, execution_count);
    restore_dirty_lines(mailbox, snapshot);
    for (size_t i = 0; i < snapshot->carried_count; i++)
        *snapshot->carried[i].address = snapshot->carried[i].value;
    __asm__ volatile("mfence" : : : "memory"); /* Completes all stores and flushes before the measurement. */
}
