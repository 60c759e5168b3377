/* The program's side of libpfc. The loader owns the counters: bench/loader/libpfc.c. */
#include "tools/sdk/include/libpfc.h"

#include <string.h>

#include "tools/sdk/runtime/runtime.h"

enum { PAIR_SLOTS = 7, BIAS_SAMPLE_COUNT = 16 };

/* Added to each slot's counter value, because the loader resets the counters after each request. */
PFC_CNT pfc_offsets[PFC_SLOTS];

static PFC_CFG slot_configs[PFC_SLOTS];
static bool counters_invalid; /* The loader then stops the program at any read. */

static void read_slots(PFC_CNT counts[PFC_SLOTS])
{
    static_assert(PFC_SLOTS == 16, "the list below");
    memset(counts, 0, PFC_SLOTS * sizeof *counts);
    __asm__ volatile(
        "mov %0, %%r11\nlfence\n"
        ".irp slot, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n" PFC_READ_("add", "\\slot") ".endr"
        :
        : "r"(counts)
        : "memory", "cc", "rax", "rcx", "rdx", "r11");
}

static void write_slots(int first, int count, const PFC_CNT *counts)
{
    PFC_CNT current[PFC_SLOTS];
    if (counters_invalid)
        return;
    read_slots(current);
    for (int i = 0; i < count; i++)
        pfc_offsets[first + i] += counts[i] - current[first + i];
}

static bool send_request(enum mailbox_request request, uint64_t number)
{
    PFC_CNT counts[PFC_SLOTS] = {};
    if (!counters_invalid)
        read_slots(counts);
    pmuboot_mailbox->request = request;
    pmuboot_mailbox->number = number;
    pmuboot_yield();
    counters_invalid = pmuboot_mailbox->counter_setup_failed;
    write_slots(0, PFC_SLOTS, counts);
    return pmuboot_mailbox->request_succeeded;
}

/* Returns how many of the `count` slots from `first` exist, or -1 for invalid arguments. */
static int clamp_slot_count(int first, int count)
{
    return first < 0 || first >= PFC_SLOTS || count < 0 ? -1 : MIN(count, PFC_SLOTS - first);
}

int pfcInit(void)
{
    return send_request(REQUEST_OPEN, 0) ? PFC_ERR_OK : PFC_ERR_OPENING_SYSFILE;
}

void pfcFini(void)
{
}

int pfcPinThread(int core)
{
    return send_request(REQUEST_PIN, (uint64_t)core) ? PFC_ERR_OK : PFC_ERR_CPU_PIN_FAILED;
}

int pfcWrCfgs(int first, int count, const PFC_CFG *configs)
{
    if (count < 0 || clamp_slot_count(first, count) != count)
        return PFC_ERR_PWRITE_TOO_FEW;
    memcpy(slot_configs + first, configs, (size_t)count * sizeof *configs);
    memcpy(pmuboot_mailbox->configs, slot_configs, sizeof slot_configs);
    return send_request(REQUEST_CONFIGURE, 0) ? PFC_ERR_OK : PFC_ERR_PWRITE_FAILED;
}

/* Copies 64-bit slot values. Returns the number of bytes copied, or -1. */
static int copy_slots(int first, int count, void *destination, const void *slots)
{
    count = clamp_slot_count(first, count);
    if (count < 0)
        return -1;
    memcpy(destination, (const uint64_t *)slots + first, (size_t)count * sizeof(uint64_t));
    return count * (int)sizeof(uint64_t);
}

int pfcRdCfgs(int first, int count, PFC_CFG *configs)
{
    return copy_slots(first, count, configs, slot_configs);
}

int pfcWrCnts(int first, int count, const PFC_CNT *counts)
{
    count = clamp_slot_count(first, count);
    if (count < 0 || counters_invalid)
        return -1;
    write_slots(first, count, counts);
    return count * (int)sizeof *counts;
}

int pfcRdCnts(int first, int count, PFC_CNT *counts)
{
    PFC_CNT current[PFC_SLOTS];
    if (clamp_slot_count(first, count) < 0)
        return -1;
    read_slots(current);
    return copy_slots(first, count, counts, current);
}

int pfcRdMSR(uint64_t address, uint64_t *value)
{
    if (!send_request(REQUEST_READ_MSR, address))
        return -1;
    *value = pmuboot_mailbox->number;
    return sizeof *value;
}

PFC_CFG pfcParseCfg(const char *string)
{
    if (!string || !*string)
        return 0;
    size_t length = strnlen(string, MAILBOX_TEXT_SIZE - 1);
    memcpy(pmuboot_mailbox->text, string, length);
    pmuboot_mailbox->text[length] = '\0';
    return send_request(REQUEST_PARSE, 0) ? pmuboot_mailbox->number : 0;
}

void pfcDumpEvts(void)
{
    (void)send_request(REQUEST_LIST_EVENTS, 0);
}

void pfcRemoveBias(PFC_CNT *counts, int64_t pairs)
{
    PFC_CNT min_counts[PAIR_SLOTS];
    for (int sample = 0; sample < BIAS_SAMPLE_COUNT; sample++) {
        PFC_CNT empty[PAIR_SLOTS] = {};
        PFCSTART(empty);
        PFCEND(empty);
        for (int slot = 0; slot < PAIR_SLOTS; slot++)
            min_counts[slot] = sample ? MIN(min_counts[slot], empty[slot]) : empty[slot];
    }
    for (int slot = 0; slot < PAIR_SLOTS; slot++)
        counts[slot] -= pairs * min_counts[slot];
}

const char *pfcErrorString(int error)
{
    static const char *const messages[] = {
        [-PFC_ERR_OK] = "no error",
        [-PFC_ERR_OPENING_SYSFILE] = "this machine has no performance counters that work",
        [-PFC_ERR_PWRITE_FAILED] = "the counters cannot be set up that way",
        [-PFC_ERR_PWRITE_TOO_FEW] = "there is no such slot",
        [-PFC_ERR_CPU_PIN_FAILED] = "there is no such core",
    };
    return error <= 0 && error >= PFC_ERR_CPU_PIN_FAILED ? messages[-error] : "unknown error";
}
